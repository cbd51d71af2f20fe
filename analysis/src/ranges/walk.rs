//! Works out ranges in program order.

use nc_dialects::{
    Arith, ArithShape, Control, Function, Kind, Memory, Op, OpData, Region, Reliance, Scalar, Value, Vector,
    read_lane,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::arithmetic::Environment;
use super::{FloatRange, Range, Ranges};
use crate::Interval;

/// How often a nest of loops is walked in search of ranges for its carried values, before they are given up.
/// The whole nest is walked again, never an inner loop alone, so that depth costs nothing.
const MAX_ROUNDS: u32 = 5;

pub(super) fn follow(function: &Function, is_certain: bool) -> Ranges<'_> {
    let (defined, narrowed, known, undo, carried, tables) = Default::default();
    let ranges = Ranges { function, defined, narrowed };
    let mut walker =
        Walker { ranges, is_certain, known, undo, carried, tables, round: None, has_grown: false };
    walker.region(function.body, None);
    walker.ranges
}

pub(super) struct Walker<'f> {
    pub ranges: Ranges<'f>,
    is_certain: bool,
    /// What the path adds to the ranges of values. `None` is for those of which it once said something.
    known: FxHashMap<Value, Option<Range>>,
    /// What to put back in `known` on leaving the open regions.
    undo: Vec<(Value, Option<Range>)>,
    /// The ranges of the values that loops carry, as far as they have grown.
    carried: FxHashMap<Value, Range>,
    /// The range of the elements of each view of a constant table.
    tables: FxHashMap<Value, Range>,
    /// Of the nest that is being walked.
    round: Option<u32>,
    has_grown: bool,
}

impl Walker<'_> {
    /// The range of a value at this point of the walk.
    pub fn get(&self, value: Value) -> Range {
        self.known.get(&value).copied().flatten().unwrap_or_else(|| self.ranges.of(value))
    }

    /// Notes that `value` is in `range`, until the end of the scope.
    pub fn narrow(&mut self, value: Value, range: Range) {
        let narrower = self.get(value).meet(range);
        self.undo.push((value, self.known.insert(value, Some(narrower)).flatten()));
    }

    pub fn environment(&self, data: &OpData) -> Environment {
        let assumed =
            Environment { flushes: self.ranges.function.signature.ftz, ..Environment::of(data.model) };
        if self.is_certain { Environment { directed: true, flushes: true, ..assumed } } else { assumed }
    }

    /// Runs `work` in a scope of its own, in which a condition has this truth.
    fn given<T>(&mut self, claim: Option<(Value, bool)>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.undo.len();
        if let Some((condition, truth)) = claim {
            self.assume(condition, truth);
        }
        let result = work(self);
        self.known.extend(self.undo.drain(outer..).rev());
        result
    }

    fn define(&mut self, values: &[Value], ranges: impl IntoIterator<Item = Range>) {
        values.iter().zip(ranges).for_each(|(&value, range)| self.ranges.defined[value] = Some(range));
    }

    fn all(&self, values: &[Value]) -> Vec<Range> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    /// The ranges of what a region yields.
    fn region(&mut self, region: Region, claim: Option<(Value, bool)>) -> Vec<Range> {
        let region = &self.ranges.function[region];
        self.given(claim, |walker| {
            region.ops.iter().for_each(|&op| walker.op(op));
            walker.all(&region.yields)
        })
    }

    fn op(&mut self, op: Op) {
        let function = self.ranges.function;
        let data = &function[op];
        for &operand in &data.operands {
            if self.known.contains_key(&operand) {
                self.ranges.narrowed.insert((op, operand), self.get(operand));
            }
        }
        let range = match &data.kind {
            Kind::Const(lanes) => Some(of_lanes(function.ty(data.results[0]).scalar, lanes.iter().copied())),
            Kind::Arith(Arith::Select) => Some(self.select(data)),
            &Kind::Arith(arith) => Some(self.arith(arith, data)),
            Kind::Memory(Memory::Load) => self.table(data.operands[0]),
            Kind::Control(_) if data.kind.is_loop() && self.round.is_none() => return self.nest(op),
            &Kind::Control(control) => return self.control(control, data),
            Kind::Vector(Vector::Splat | Vector::Permute(_))
                if function.ty(data.results[0]).scalar.is_integer() =>
            {
                self.all(&data.operands).into_iter().reduce(Range::join)
            }
            Kind::Memory(_) | Kind::Vector(_) | Kind::Machine(_) => None,
        };
        self.define(&data.results, range);
    }

    fn arith(&self, op: Arith, data: &OpData) -> Range {
        let function = self.ranges.function;
        let [from, to] =
            [data.operands[data.operands.len() - 1], data.results[0]].map(|v| function.ty(v).scalar);
        // A later pass may compute such a sum from other terms, with another error.
        if self.is_certain && data.model.may_reorder() && matches!(op, Arith::Add | Arith::Sub | Arith::Fma) {
            return Range::anything(to);
        }
        let mut operands: SmallVec<[Range; 3]> = data.operands.iter().map(|&value| self.get(value)).collect();
        let is_doubled = data.operands.get(1) == Some(&data.operands[0]);
        match (op, operands[0]) {
            (Arith::Mul | Arith::Fma, value) if is_doubled => operands[..2].fill(value.magnitude()),
            (Arith::Eq | Arith::Ne | Arith::Le, Range::Float(value)) if is_doubled && !value.may_be_nan() => {
                return Range::constant(to, if op == Arith::Ne { 0 } else { to.all_ones() });
            }
            (Arith::Add, Range::Integer(_)) if let Some(blend) = self.blend(data) => return blend,
            (Arith::And, _) if let Some(bits) = self.magnitude_bits(data) => return bits,
            _ => {}
        }
        Range::in_environment(op, from, to, self.environment(data), &operands)
    }

    /// `a * t + b * (k - t)` for `t` from 0 to `k`, which lies between `a * k` and `b * k`.
    fn blend(&self, sum: &OpData) -> Option<Range> {
        let function = self.ranges.function;
        let interval = |value: Value| self.get(value).integer().filter(|interval| !interval.is_empty());
        // A cast that keeps every value is no obstacle.
        let original = |value: Value| match function.operands_of(value, Arith::Cast) {
            Some(&[source])
                if interval(source)
                    .is_some_and(|range| range.is_within(Interval::of(function.ty(value).scalar))) =>
            {
                source
            }
            _ => value,
        };
        let [left, right] = [0, 1].map(|side| function.operands_of(sum.operands[side], Arith::Mul));
        let blended = |first: &[Value], second: &[Value], t: usize, rest: usize| {
            let complement = function.producer(original(second[rest]))?;
            let (whole, share) = match (&complement.kind, &complement.operands[..]) {
                (Kind::Arith(Arith::Sub), &[whole, share]) => (interval(whole)?.as_point()?, share),
                (Kind::Arith(Arith::Not), &[share]) => {
                    (function.ty(share).scalar.to_integer(function.ty(share).scalar.all_ones()), share)
                }
                _ => return None,
            };
            let is_share =
                original(share) == original(first[t]) && interval(share)?.is_within(Interval::new(0, whole));
            let range =
                interval(first[1 - t])?.hull(interval(second[1 - rest])?).times(Interval::point(whole))?;
            (is_share && range.is_within(Interval::of(function.ty(sum.results[0]).scalar))).then_some(range)
        };
        let orders = [(left?, right?), (right?, left?)].into_iter();
        let mut choices =
            orders.flat_map(|(first, second)| (0..4).map(move |k| (first, second, k / 2, k % 2)));
        choices.find_map(|(first, second, t, rest)| blended(first, second, t, rest)).map(Range::Integer)
    }

    /// `to_bits(x)` with its sign masked off, which an interval of the signed bits would say nothing of.
    fn magnitude_bits(&self, and: &OpData) -> Option<Range> {
        let function = self.ranges.function;
        let (bits, to) = (and.operands[0], function.ty(and.results[0]).scalar);
        let float = self.get(function.operands_of(bits, Arith::Bitcast)?[0]).float()?;
        (function.uniform_constant(and.operands[1])? == to.sign_bit() - 1).then(|| {
            Range::of_op(Arith::Bitcast, float.scalar(), to, and.model, &[Range::Float(float.abs())])
                .meet(Range::Integer(Interval::new(0, (to.sign_bit() - 1).into())))
        })
    }

    /// Each side counts only where the condition picks it.
    fn select(&mut self, data: &OpData) -> Range {
        let function = self.ranges.function;
        let condition = data.operands[0];
        let sides = [(data.operands[1], true), (data.operands[2], false)].map(|(value, truth)| {
            if self.get(condition).truth() == Some(!truth) {
                return Range::empty(function.ty(value).scalar);
            }
            // The lanes of a vector share a range, but not a condition.
            let claim = (!function.ty(condition).is_vector()).then_some((condition, truth));
            self.given(claim, |walker| match function.producer(value) {
                Some(side @ &OpData { kind: Kind::Arith(op), .. }) if op.shape() != ArithShape::Select => {
                    walker.get(value).meet(walker.arith(op, side))
                }
                _ => walker.get(value),
            })
        });
        sides[0].join(sides[1])
    }

    fn table(&mut self, view: Value) -> Option<Range> {
        let function = self.ranges.function;
        let parts = function.view(view);
        let Kind::Memory(Memory::Table(bytes)) = &function.producer(parts.address)?.kind else { return None };
        let lanes = bytes.chunks_exact(parts.element.bytes() as usize).map(read_lane);
        Some(*self.tables.entry(view).or_insert_with(|| of_lanes(parts.element, lanes)))
    }

    /// Walks an outermost loop until no carried value outgrows its range.
    fn nest(&mut self, op: Op) {
        for round in 0.. {
            (self.round, self.has_grown) = (Some(round), false);
            self.op(op);
            if !self.has_grown {
                break;
            }
        }
        self.round = None;
    }

    fn control(&mut self, control: Control, data: &OpData) {
        let function = self.ranges.function;
        let parameters = |position: usize| &function[data.regions[position]].parameters[..];
        let results = match control {
            Control::Check(_) => return self.assume(data.operands[0], true),
            Control::Shield(_) | Control::Unshield | Control::Raised | Control::Watch(_) => return,
            Control::Declare(Reliance::Assumed) if !self.is_certain => {
                return self.assume(data.operands[0], true);
            }
            Control::Declare(_) => return,
            Control::If => self.branches(data),
            Control::For(_) => {
                let (index, carried) = parameters(0).split_at(1);
                self.define(index, [indices(self.get(data.operands[0]), self.get(data.operands[1]))]);
                self.enter(carried, &data.operands[3..]);
                let next = self.region(data.regions[0], None);
                self.carry(carried, &next);
                self.all(carried)
            }
            Control::Parallel(_) => {
                let [start, end] = [0, 1].map(|position| self.get(data.operands[position]));
                self.define(parameters(0), [indices(start, end), start.join(end)]);
                return drop(self.region(data.regions[0], None));
            }
            Control::While => {
                self.enter(parameters(0), &data.operands);
                let (test, tested) = (&function[data.regions[0]], self.region(data.regions[0], None));
                let claim = Some((test.yields[0], true));
                let going_on = self.given(claim, |walker| walker.all(&test.yields[1..]));
                self.define(parameters(1), going_on);
                let next = self.region(data.regions[1], claim);
                self.carry(parameters(0), &next);
                tested[1..].to_vec()
            }
            Control::Reduce(op) => {
                let zero = Range::constant(Scalar::I64, 0);
                let counts = self.all(&data.operands);
                self.define(parameters(0), counts.into_iter().map(|count| indices(zero, count)));
                let terms = self.region(data.regions[0], None);
                terms.into_iter().map(|term| total(op, term, self.environment(data))).collect()
            }
            Control::Attempt => return drop(self.region(data.regions[0], None)),
        };
        self.define(&data.results, results);
    }

    fn branches(&mut self, data: &OpData) -> Vec<Range> {
        let (condition, decided) = (data.operands[0], self.get(data.operands[0]).truth());
        let [if_true, if_false] = [true, false]
            .map(|truth| self.region(data.regions[usize::from(!truth)], Some((condition, truth))));
        match decided {
            Some(true) => if_true,
            Some(false) => if_false,
            None => if_true.into_iter().zip(if_false).map(|(a, b)| a.join(b)).collect(),
        }
    }

    /// Gives a loop's carried values their ranges for this round.
    fn enter(&mut self, carried: &[Value], initial: &[Value]) {
        for (&value, &initial) in carried.iter().zip(initial) {
            let initial = self.get(initial);
            let range = match self.carried.get(&value) {
                _ if self.round >= Some(MAX_ROUNDS) => Range::anything(self.ranges.function.ty(value).scalar),
                Some(so_far) => so_far.join(initial),
                None => initial,
            };
            self.ranges.defined[value] = Some(range);
        }
    }

    /// Makes room for what the next iteration starts from. The first growth is taken as it is, since a
    /// value that is clamped or replaced grows no further.
    fn carry(&mut self, carried: &[Value], next: &[Range]) {
        for (&value, &next) in carried.iter().zip(next) {
            let (range, scalar) = (self.ranges.of(value), self.ranges.function.ty(value).scalar);
            if !next.is_within(range) {
                let grown =
                    if self.round == Some(0) { range.join(next) } else { range.widened(next, scalar) };
                self.carried.insert(value, grown);
                self.has_grown = true;
            }
        }
    }
}

fn of_lanes(scalar: Scalar, lanes: impl Iterator<Item = u64>) -> Range {
    lanes.map(|bits| Range::constant(scalar, bits)).fold(Range::empty(scalar), Range::join)
}

fn indices(start: Range, end: Range) -> Range {
    let ends = start.integer().zip(end.integer());
    ends.map_or(Range::anything(Scalar::I64), |(start, end)| {
        Range::Integer(Interval::new(start.low, end.high - 1))
    })
}

/// The sum or product of any number of terms, in any order.
fn total(op: Arith, term: Range, environment: Environment) -> Range {
    let Range::Float(floats) = term else { return term };
    let scalar = floats.scalar();
    let of_none = FloatRange::point(scalar, if op == Arith::Add { 0.0 } else { 1.0 });
    let mut total = term.join(Range::Float(of_none));
    loop {
        let next = Range::in_environment(op, scalar, scalar, environment, &[total; 2]);
        if next.is_within(total) {
            return total;
        }
        total = total.widened(next, scalar);
    }
}
