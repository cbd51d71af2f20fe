//! Recognises a `while` that moves a counter by a constant until it passes a fixed limit.

use nc_analysis::{Assumptions, Claim, Clause, Facts, Interval, Poly};
use nc_dialects::{Arith, Builder, Effect, Op, Rewriter, Scalar, Value};

use crate::emit::emit;

/// The loop runs while `low + gap <= high`. One of them is the limit, and each iteration brings the other,
/// which is the counter at `slot` and an offset, `step` closer.
pub(super) struct Counted {
    slot: usize,
    offset: Poly,
    /// That of the side that moves.
    scalar: Scalar,
    limit: Value,
    gap: i128,
    step: i64,
    rises: bool,
}

impl Counted {
    pub fn recognise(facts: &Facts, looped: Op) -> Option<Counted> {
        let function = facts.function();
        let test = &function[function[looped].regions[0]];
        let is_pure = |&op: &Op| function.effect_of(&function[op]) == Effect::None;
        if test.yields[1..] != test.parameters || !test.ops.iter().all(is_pure) {
            return None;
        }
        let mut clause = Claim::new(test.yields[0], true).clause(function);
        if let Clause::Same(inner) = clause {
            clause = inner.clause(function);
        }
        Counted::of(facts, looped, 0, clause, &Assumptions::default())
    }

    /// For a clause on the parameters of the loop's region at `position`. `stays` is true of each iteration
    /// that is followed by another.
    pub fn of(
        facts: &Facts,
        looped: Op,
        position: usize,
        clause: Clause,
        stays: &Assumptions,
    ) -> Option<Counted> {
        let function = facts.function();
        let [test, body] = [position, 1].map(|position| &function[function[looped].regions[position]]);
        let Clause::Ordered { left: low, right: high, gap } = clause else { return None };
        let rises = facts.nesting().defines(looped, low);
        let (moving, limit) = if rises { (low, high) } else { (high, low) };
        let (ty, position) = (function.ty(moving), facts.poly(moving));
        let is_counter = |&carried: &Value| {
            function.ty(carried) == ty
                && facts.nesting().is_invariant(looped, &(&position - &Poly::symbol(carried)))
        };
        let slot = test
            .parameters
            .iter()
            .position(is_counter)
            .filter(|_| !facts.nesting().defines(looped, limit))?;
        let next = stays.resolve(function, body.yields[slot]);
        let added = super::increment(facts, looped, body.parameters[slot], next)?.as_constant()?;
        let step = if rises { added } else { added.checked_neg()? };

        // The value that ends the loop must not have wrapped, and both ends must be indices.
        let (whole, overshoot) = (Interval::of(ty.scalar), i128::from(step) - gap);
        let room = if rises {
            Interval::new(whole.low, whole.high.min(i64::MAX.into()) - overshoot)
        } else {
            Interval::new(whole.low + overshoot, whole.high)
        };
        let start = position
            .substitute(test.parameters[slot], &facts.exact(function[looped].operands[slot], looped))?;
        let is_index = |poly: &Poly| {
            ty.scalar != Scalar::U64 || facts.is_within(poly, Interval::new(0, i64::MAX.into()), looped)
        };
        let (end, offset) = (facts.exact(limit, looped), position - &Poly::symbol(test.parameters[slot]));
        (step > 0 && facts.is_within(&end, room, looped) && is_index(&end) && is_index(&start))
            .then_some(Counted { slot, offset, scalar: ty.scalar, limit, gap, step, rises })
    }

    pub fn rises(&self) -> bool {
        self.rises
    }

    /// The start, end and step of a `for` that runs as often.
    pub fn bounds(&self, rewriter: &mut Rewriter, looped: Op) -> [Value; 3] {
        let offset = emit(rewriter, &self.offset);
        let [counter, limit] =
            [rewriter.old[looped].operands[self.slot], self.limit].map(|value| rewriter.get(value));
        let (new, included) = (&mut rewriter.new, i64::from(self.gap == 0));
        let offset = new.cast(offset, self.scalar);
        let moving = new.arith(Arith::Add, &[counter, offset]);
        let [moving, limit] = [moving, limit].map(|value| new.cast(value, Scalar::I64));
        let (start, end) = if self.rises {
            (moving, new.arith_with(Arith::Add, limit, included))
        } else {
            (new.arith_with(Arith::Sub, limit, included), moving)
        };
        [start, end, new.index(self.step)]
    }

    /// Puts among the `carried` values what the counter is at an index of that `for`.
    pub fn count(
        &self,
        new: &mut Builder,
        index: Value,
        start: Value,
        initial: &[Value],
        carried: &mut [Value],
    ) {
        if self.rises && self.offset == Poly::default() {
            carried[self.slot] = new.cast(index, self.scalar);
            return;
        }
        let moved = new.arith(Arith::Sub, &[index, start]);
        let moved = new.cast(moved, self.scalar);
        carried[self.slot] =
            new.arith(if self.rises { Arith::Add } else { Arith::Sub }, &[initial[self.slot], moved]);
    }
}
