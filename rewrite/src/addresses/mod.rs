//! Strength reduction of addresses.
//!
//! Each address is read as a polynomial. Its constant goes into the access, so neighbours share the rest.
//! [`plan`] decides, from the innermost loops outward, how each loop gets that rest without multiplying;
//! what a loop needs on entry is in turn an address that the loop around it has to supply.
//! Where there are too many [`rows`] for that, it supplies only the first.

mod plan;
mod rows;
#[cfg(test)]
mod tests;

use nc_analysis::{Facts, Poly};
use nc_dialects::{
    Access, Arith, Function, Kind, Memory, Op, OpData, RegionRole, Rewrite, Rewriter, Target, Value, rebuild,
};
use rustc_hash::FxHashMap;

use crate::emit::emit;
use plan::{Plan, Recipe};

/// Offsets lie within half of this of zero, which leaves the back end room to add to them.
const OFFSET_RANGE: i64 = 1 << 30;

/// The same function with cheaper addresses. It leaves the old ones for `dce`.
pub fn addresses(function: &Function, target: &Target) -> Function {
    let facts = Facts::shallow(function);
    let predecessors = rows::predecessors(&facts, target);
    let plans = plan::plan_loops(&facts, target, &predecessors);
    let (open, made) = Default::default();
    rebuild(function, &mut Addresses { facts: &facts, plans: &plans, predecessors, open, made })
}

/// The fixed part of an access, and the position of its address among the operands.
pub(crate) fn access_of(data: &OpData) -> Option<(Access, usize)> {
    match data.kind {
        Kind::Memory(Memory::Read(access) | Memory::ReadField(access, _) | Memory::Gather(access)) => {
            Some((access, 0))
        }
        Kind::Memory(Memory::Write(access) | Memory::Scatter(access)) => Some((access, 1)),
        Kind::Memory(Memory::WriteFields(access)) => Some((access, data.operands.len() - 1)),
        _ => None,
    }
}

struct Addresses<'a> {
    facts: &'a Facts<'a>,
    plans: &'a FxHashMap<Op, Plan>,
    predecessors: rows::Predecessors,
    /// The address of each access so far, less its offset.
    made: FxHashMap<Op, (Poly, Value)>,
    /// The loops around the op in hand, outermost first.
    open: Vec<OpenLoop<'a>>,
}

struct OpenLoop<'a> {
    plan: &'a Plan,
    /// The value in this iteration of each of the plan's inductions.
    inductions: Vec<Value>,
}

impl Rewrite for Addresses<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        if let Some(plan) = self.plans.get(&op) {
            self.for_loop(rewriter, data, plan);
        } else if let Some((access, position)) = access_of(data) {
            self.access(rewriter, op, access, position);
        } else {
            rewriter.copy(op, self);
        }
    }
}

impl<'a> Addresses<'a> {
    fn access(&mut self, rewriter: &mut Rewriter, op: Op, access: Access, position: usize) {
        let data = &rewriter.old[op];
        let address = self.facts.poly(data.operands[position]) + i128::from(access.offset);
        let constant = address.constant_term() as i64;
        let offset = constant.wrapping_add(OFFSET_RANGE / 2).rem_euclid(OFFSET_RANGE) - OFFSET_RANGE / 2;
        let mut operands = rewriter.get_all(&data.operands);
        let address = address - i128::from(offset);
        operands[position] = match self.predecessors.get(&op).map(|earlier| &self.made[earlier]) {
            Some((known, value)) => {
                let distance = emit(rewriter, &(&address - known));
                rewriter.new.arith(Arith::Add, &[*value, distance])
            }
            None => supply(rewriter, &self.open, &address),
        };
        self.made.insert(op, (address, operands[position]));
        let mut kind = data.kind.clone();
        if let Kind::Memory(
            Memory::Read(access)
            | Memory::Write(access)
            | Memory::ReadField(access, _)
            | Memory::WriteFields(access)
            | Memory::Gather(access)
            | Memory::Scatter(access),
        ) = &mut kind
        {
            access.offset = offset as i32;
        }
        match data.results.first() {
            Some(&result) => {
                let value = rewriter.new.value(kind, &operands, rewriter.old.ty(result));
                rewriter.set(result, value);
            }
            None => rewriter.new.statement(kind, &operands),
        }
    }

    /// Copies a loop, carrying its inductions after its own values.
    fn for_loop(&mut self, rewriter: &mut Rewriter, data: &OpData, plan: &'a Plan) {
        let (body, own) = (data.regions[0], data.results.len());
        let mut operands = rewriter.get_all(&data.operands);
        operands
            .extend(plan.inductions.iter().map(|induction| supply(rewriter, &self.open, &induction.first)));
        let types = rewriter.new.types(&operands[2..]);
        let parameters = rewriter.new.open(RegionRole::Loop, &types);
        let (parameters, inductions) = parameters.split_at(1 + own);
        self.open.push(OpenLoop { plan, inductions: inductions.to_vec() });
        let mut yields = rewriter.inline(body, parameters, self);
        self.open.pop();
        let advance = |(&value, induction): (&Value, &plan::Induction)| {
            let step = emit(rewriter, &induction.step);
            rewriter.new.arith(Arith::Add, &[value, step])
        };
        let next: Vec<Value> = inductions.iter().zip(&plan.inductions).map(advance).collect();
        yields.splice(own..own, next);
        let region = rewriter.new.close(&yields);
        let results = rewriter.new.push_with_regions(data.kind.clone(), &operands, &[region], &types[1..]);
        rewriter.set_all(&data.results, &results[..own]);
    }
}

/// The value of an address inside these loops. The builder lifts each part out of those that it can leave.
fn supply(rewriter: &mut Rewriter, loops: &[OpenLoop], address: &Poly) -> Value {
    let Some((OpenLoop { plan, inductions }, outer)) = loops.split_last() else {
        return emit(rewriter, address);
    };
    let regular = plan.regular_part(address);
    let [base, addend] = match plan.recipes.get(&regular) {
        None if regular.mentions(plan.index) => return emit(rewriter, address),
        None => [supply(rewriter, outer, &regular), rewriter.new.index(0)],
        Some(&Recipe::Pointer(induction)) => [inductions[induction], rewriter.new.index(0)],
        Some(Recipe::Scaled { base, scale }) => {
            let index = rewriter.get(plan.index);
            [supply(rewriter, outer, base), rewriter.new.arith_with(Arith::Mul, index, *scale)]
        }
        Some(Recipe::Counted { base, induction }) => [supply(rewriter, outer, base), inductions[*induction]],
        Some(Recipe::Beside(other)) => [supply(rewriter, loops, other), emit(rewriter, &(&regular - other))],
    };
    let sum = rewriter.new.arith(Arith::Add, &[base, addend]);
    let rest = emit(rewriter, &(address - &regular));
    rewriter.new.arith(Arith::Add, &[sum, rest])
}
