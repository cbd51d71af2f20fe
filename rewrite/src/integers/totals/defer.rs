//! Where each row adds the total of a vector to an integer, the loop of the rows adds up those vectors instead, and
//! their lanes are joined once, after it.

use nc_dialects::{Arith, Control, Function, Kind, Op, RegionRole, Rewrite, Rewriter, Type, Value, rebuild};
use rustc_hash::FxHashMap;

use super::partials::halves_of;
use crate::dce;
use crate::vectorise::Join;

/// Each round takes the totals out of one more loop.
const MOST_ROUNDS: usize = 3;

/// What a loop carries at `slot` gains the total of `vector`, and is used for nothing else.
struct Deferred {
    slot: usize,
    vector: Value,
}

pub fn defer(mut function: Function, register_bytes: u32) -> Function {
    for _ in 0..MOST_ROUNDS {
        let uses = function.use_counts();
        let is_for = |&op: &Op| matches!(function[op].kind, Kind::Control(Control::For(_)));
        let planned = |op: Op| {
            let body = &function[function[op].regions[0]];
            let deferred = |slot: usize| {
                let (carried, next) = (body.parameters[1 + slot], body.yields[slot]);
                let terms =
                    function.operands_of(next, Arith::Add).filter(|terms| terms.contains(&carried))?;
                let total = *terms.iter().find(|&&term| term != carried)?;
                let vector = summed_vector(&function, total, register_bytes)?;
                ([carried, next].map(|value| uses[value]) == [1, 1]).then_some(Deferred { slot, vector })
            };
            let all: Vec<Deferred> = (0..function[op].results.len()).filter_map(deferred).collect();
            (!all.is_empty()).then_some((op, all))
        };
        let loops: FxHashMap<Op, _> =
            function.ops_in(&[function.body]).filter(is_for).filter_map(planned).collect();
        if loops.is_empty() {
            break;
        }
        function = dce(&rebuild(&function, &mut Defer(loops)));
    }
    function
}

/// The longest vector within a register whose lanes add up to an integer.
fn summed_vector(function: &Function, total: Value, register_bytes: u32) -> Option<Value> {
    let ty = Some(function.ty(total)).filter(|ty| ty.scalar.is_integer() && !ty.is_vector())?;
    let uncast = function.operands_of(total, Arith::Cast).map_or(total, |source| source[0]);
    let wholes = std::iter::successors(halves_of(function, uncast), |&half| halves_of(function, half));
    let suits = |whole: Type| whole.scalar.signed() == ty.scalar.signed() && whole.bytes() <= register_bytes;
    wholes.take_while(|&whole| function.ty(whole).scalar.is_integer() && suits(function.ty(whole))).last()
}

struct Defer(FxHashMap<Op, Vec<Deferred>>);

impl Rewrite for Defer {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(deferred) = self.0.remove(&op) else { return rewriter.copy(op, self) };
        let (old, data) = (rewriter.old, &rewriter.old[op]);
        let mut operands = rewriter.get_all(&data.operands);
        let initial: Vec<Value> = deferred
            .iter()
            .map(|each| {
                std::mem::replace(&mut operands[3 + each.slot], rewriter.new.int(old.ty(each.vector), 0))
            })
            .collect();
        let types = rewriter.new.types(&operands[3..]);
        let parameters = rewriter.new.open(RegionRole::Loop, &[&[Type::I64], &types[..]].concat());
        let mut arguments = parameters.clone();
        deferred.iter().zip(&initial).for_each(|(each, &initial)| arguments[1 + each.slot] = initial);
        let mut yields = rewriter.inline(data.regions[0], &arguments, self);
        rewriter.locate(op);
        for &Deferred { slot, vector } in &deferred {
            let terms = [parameters[1 + slot], rewriter.get(vector)];
            yields[slot] = rewriter.new.arith(Arith::Add, &terms);
        }
        let (body, builder) = (rewriter.new.close(&yields), &mut rewriter.new);
        let mut results = builder.push_with_regions(data.kind.clone(), &operands, &[body], &types);
        for (each, initial) in deferred.iter().zip(initial) {
            let total = Join::Op(Arith::Add).halve(builder, results[each.slot], 1);
            let total = builder.cast(total, builder.ty(initial).scalar);
            results[each.slot] = builder.arith(Arith::Add, &[initial, total]);
        }
        rewriter.set_all(&data.results, &results);
    }
}
