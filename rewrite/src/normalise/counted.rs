//! Recognises a `while` that moves a counter by a constant until it passes a fixed limit.

use nc_analysis::{Claim, Clause, Facts, Interval, Poly};
use nc_dialects::{Arith, Effect, Op, Rewriter, Scalar, Value};

/// The loop runs while `low + gap <= high`, and each iteration brings them `step` closer.
pub(super) struct Counted {
    low: Value,
    high: Value,
    gap: i128,
    step: i64,
    rises: bool,
}

impl Counted {
    pub fn recognise(facts: &Facts, looped: Op) -> Option<Counted> {
        let function = facts.function();
        let [test, body] = [0, 1].map(|position| &function[function[looped].regions[position]]);
        let is_pure = |&op: &Op| function.effect_of(&function[op]) == Effect::None;
        if test.yields[1..] != test.parameters || !test.ops.iter().all(is_pure) {
            return None;
        }
        let mut clause = Claim::new(test.yields[0], true).clause(function);
        if let Clause::Same(inner) = clause {
            clause = inner.clause(function);
        }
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
        let added =
            super::increment(facts, looped, body.parameters[slot], body.yields[slot])?.as_constant()?;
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
        let limit = facts.exact(limit, looped);
        (step > 0 && facts.is_within(&limit, room, looped) && is_index(&limit) && is_index(&start))
            .then_some(Counted { low, high, gap, step, rises })
    }

    /// The start, end and step of a `for` that runs as often. The test must have been inlined on the
    /// initial values.
    pub fn bounds(&self, rewriter: &mut Rewriter) -> [Value; 3] {
        let [low, high] =
            [self.low, self.high].map(|value| rewriter.new.cast(rewriter.get(value), Scalar::I64));
        let (new, included) = (&mut rewriter.new, i64::from(self.gap == 0));
        let (start, end) = if self.rises {
            (low, new.arith_with(Arith::Add, high, included))
        } else {
            (new.arith_with(Arith::Sub, low, included), high)
        };
        [start, end, new.index(self.step)]
    }
}
