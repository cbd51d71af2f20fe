//! Drops what the ranges of values show to be idle: comparisons, branches, selects, clamps and checks.

mod addressing;
mod declared;
mod inputs;

use nc_analysis::{FloatRange, Range, Ranges};
use nc_dialects::{
    Arith, ArithShape, Control, Function, Kind, Memory, Op, Provision, Rewrite, Rewriter, Status, Value,
    rebuild,
};
use rustc_hash::FxHashMap;

pub use declared::settle_declared_ranges;
pub use inputs::{enforce_ranges, ranges_on_entry};

/// What an op gives way to.
#[derive(Clone, Copy)]
enum Verdict {
    Nothing,
    Truth(bool),
    Operand(Value),
}

/// The ops that guard memory go second, by facts that hold for certain of what the first round has left.
pub fn apply_ranges(function: &Function) -> Function {
    let ops = function.ops_within(function.body);
    if !ops.iter().any(|&op| is_promising(function, op)) {
        return function.clone();
    }
    let guards = addressing::guards_of_memory(function);
    let (held_back, free): (FxHashMap<_, _>, _) =
        verdicts(function, &Ranges::new(function)).into_iter().partition(|(op, _)| guards.contains(op));
    let function = apply(function, free);
    if held_back.is_empty() {
        function
    } else {
        apply(&function, verdicts(&function, &Ranges::certain(&function)))
    }
}

/// Whether there may be something here that the index facts have not already found.
fn is_promising(function: &Function, op: Op) -> bool {
    let data = &function[op];
    let is_float = |value: Value| function.ty(value).scalar.is_float();
    match data.kind {
        Kind::Arith(Arith::Min | Arith::Max | Arith::Abs) => is_float(data.operands[0]),
        Kind::Arith(op) if matches!(op.shape(), ArithShape::Compare | ArithShape::Convert) => {
            is_float(data.operands[0]) && !is_float(data.results[0])
        }
        Kind::Control(Control::Declare(_) | Control::Check(Status::RANGE)) => true,
        Kind::Memory(Memory::View(view)) => {
            let address = function.producer(data.operands[0]);
            view.element.is_integer()
                && address.is_some_and(|op| matches!(op.kind, Kind::Memory(Memory::Table(_))))
        }
        _ => false,
    }
}

fn verdicts(function: &Function, ranges: &Ranges) -> FxHashMap<Op, Verdict> {
    function.ops_in(&[function.body]).filter_map(|op| Some((op, verdict(function, ranges, op)?))).collect()
}

fn verdict(function: &Function, ranges: &Ranges, op: Op) -> Option<Verdict> {
    let data = &function[op];
    let range = |position: usize| ranges.at(data.operands[position], op);
    let operand = |position: usize| Verdict::Operand(data.operands[position]);
    match data.kind {
        Kind::Control(Control::Declare(_)) => Some(Verdict::Nothing),
        Kind::Control(Control::Check(_)) => range(0).truth()?.then_some(Verdict::Nothing),
        Kind::Control(Control::If) => range(0).truth().map(Verdict::Truth),
        Kind::Arith(_) if data.model.has(Provision::Flags) => None,
        Kind::Arith(Arith::Select) => Some(operand(if range(0).truth()? { 1 } else { 2 })),
        Kind::Arith(Arith::Abs) => is_never_negative(range(0)).then(|| operand(0)),
        Kind::Arith(extreme @ (Arith::Min | Arith::Max)) => {
            let [left, right] = [0, 1].map(range);
            let wins = |winner, loser| {
                if extreme == Arith::Min { is_below(winner, loser) } else { is_below(loser, winner) }
            };
            let is_number = |range: Range| !range.float().is_some_and(FloatRange::may_be_nan);
            let position =
                [(left, right), (right, left)].iter().position(|&(a, b)| wins(a, b) && is_number(b))?;
            let is_flushed =
                function.signature.ftz && range(position).float().is_some_and(FloatRange::may_be_subnormal);
            (!is_flushed).then(|| operand(position))
        }
        Kind::Arith(arith) if arith.shape() == ArithShape::Compare => {
            ranges.of(data.results[0]).truth().map(Verdict::Truth)
        }
        _ => None,
    }
}

/// Whether the sign bit is clear, which for a NaN is not known.
fn is_never_negative(range: Range) -> bool {
    match range {
        Range::Integer(interval) => interval.low >= 0,
        Range::Float(range) => !range.may_be_nan() && !range.may_be_negative(),
    }
}

/// Whether no number in one range is above any in the other, with -0 below +0.
fn is_below(lower: Range, upper: Range) -> bool {
    let ends = |range: Range| range.float().and_then(FloatRange::bounds);
    match (lower, upper) {
        (Range::Integer(lower), Range::Integer(upper)) => lower.high <= upper.low,
        _ => ends(lower).zip(ends(upper)).is_some_and(|((_, high), (low, _))| high.total_cmp(&low).is_le()),
    }
}

fn apply(function: &Function, verdicts: FxHashMap<Op, Verdict>) -> Function {
    if verdicts.is_empty() { function.clone() } else { crate::dce(&rebuild(function, &mut Apply(verdicts))) }
}

struct Apply(FxHashMap<Op, Verdict>);

impl Rewrite for Apply {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        let results = match self.0.get(&op) {
            None => return rewriter.copy(op, self),
            Some(Verdict::Nothing) => Vec::new(),
            Some(&Verdict::Operand(operand)) => vec![rewriter.get(operand)],
            Some(&Verdict::Truth(truth)) if data.regions.is_empty() => vec![rewriter.new.boolean(truth)],
            Some(&Verdict::Truth(truth)) => rewriter.inline(data.regions[usize::from(!truth)], &[], self),
        };
        rewriter.set_all(&data.results, &results);
    }
}
