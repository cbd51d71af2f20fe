//! Groups of ops whose inner values need wide lanes, but which one narrow op computes as a whole.
//!
//! None holds unless its inner ops cannot wrap. A sum of two narrower numbers never does.

use nc_analysis::Interval;
use nc_dialects::{Arith, Scalar, Value};

use super::super::has;
use super::plan::{Finish, Input, Planner, Step};

impl Planner<'_, '_> {
    /// An idiom of so many bits that gives the `needed` ones of `value`.
    pub fn idiom(&mut self, value: Value, needed: u32, bits: u32) -> Option<Step> {
        let in_type = |is_signed| {
            let scalar = Scalar::integer(bits, is_signed);
            let found = self.saturating(value, scalar).or_else(|| self.distance(value, scalar));
            let found =
                found.or_else(|| self.average(value, scalar)).or_else(|| self.high_product(value, scalar));
            found.or_else(|| self.rounded_product(value, scalar))
        };
        let mut step = [false, true].into_iter().find_map(in_type)?;
        let is_cheap = matches!(step.op, Arith::AbsDiff | Arith::Average)
            || has(self.pricer.target, step.op, step.scalar);
        step.result = self.reading(value, needed, bits)?;
        is_cheap.then_some(step)
    }

    /// The operands of the op that computes `value`, if that is `op` and `scalar` holds them.
    fn narrow_operands(&self, value: Value, op: Arith, scalar: Scalar) -> Option<Vec<Input>> {
        let operands = self.shapes.function.operands_of(value, op)?;
        let fits = |&operand: &Value| self.shapes.interval_in(operand, value).is_within(Interval::of(scalar));
        // Signed operands belong to a signed op, whose sums and differences do not wrap.
        let may_be_negative = op == Arith::Sub || scalar.is_signed();
        (operands.iter().all(fits) && (self.shapes.scalar(value).is_signed() || !may_be_negative))
            .then(|| operands.iter().map(|&operand| Input::Value(operand)).collect())
    }

    fn saturating(&self, value: Value, scalar: Scalar) -> Option<Step> {
        let inner = self
            .shapes
            .saturated(value, scalar)
            .filter(|&inner| self.shapes.scalar(inner).bits() > scalar.bits())?;
        let sum = |(plain, op)| {
            Some(step(op, self.narrow_operands(inner, plain, scalar)?, scalar, Finish::Nothing))
        };
        let found = [(Arith::Add, Arith::AddSat), (Arith::Sub, Arith::SubSat)].into_iter().find_map(sum);
        found.or_else(|| Some(Step { finish: Finish::Saturate, ..self.rounded_product(inner, scalar)? }))
    }

    fn distance(&self, value: Value, scalar: Scalar) -> Option<Step> {
        let difference = self.shapes.function.operands_of(value, Arith::Abs)?[0];
        Some(step(
            Arith::AbsDiff,
            self.narrow_operands(difference, Arith::Sub, scalar)?,
            scalar,
            Finish::Nothing,
        ))
    }

    fn average(&self, value: Value, scalar: Scalar) -> Option<Step> {
        let (sum, _) = self.shapes.halved(value).filter(|&(_, count)| count == 1)?;
        let less_one = |value| {
            self.shapes.with_number(value, Arith::Add).filter(|&(_, term)| term == 1).map(|(rest, _)| rest)
        };
        let rounded =
            less_one(sum).and_then(|sum| self.narrow_operands(sum, Arith::Add, scalar)).or_else(|| {
                let &[left, right] = self.shapes.function.operands_of(sum, Arith::Add)? else { return None };
                let terms =
                    less_one(left).map(|left| [left, right]).or_else(|| Some([left, less_one(right)?]))?;
                terms
                    .iter()
                    .all(|&term| self.shapes.fits(term, scalar))
                    .then(|| terms.map(Input::Value).into())
            });
        let up = rounded.map(|inputs| step(Arith::Average, inputs, scalar, Finish::Nothing));
        up.or_else(|| {
            Some(step(
                Arith::Average,
                self.narrow_operands(sum, Arith::Add, scalar)?,
                scalar,
                Finish::RoundDown,
            ))
        })
    }

    fn high_product(&self, value: Value, scalar: Scalar) -> Option<Step> {
        let (product, count) =
            self.shapes.halved(value).filter(|&(_, count)| scalar.bits() == 16 && count < 32)?;
        let inputs = self.factors(product, scalar, 16u32.saturating_sub(count))?;
        Some(step(Arith::MulHigh, inputs, scalar, Finish::Shift(count.saturating_sub(16))))
    }

    fn rounded_product(&self, value: Value, scalar: Scalar) -> Option<Step> {
        let (sum, count) = self
            .shapes
            .halved(value)
            .filter(|&(_, count)| scalar == Scalar::I16 && (1..=15).contains(&count))?;
        let (product, _) =
            self.shapes.with_number(sum, Arith::Add).filter(|&(_, half)| half == 1 << (count - 1))?;
        Some(step(Arith::MulRound, self.factors(product, scalar, 15 - count)?, scalar, Finish::Nothing))
    }

    /// The factors of a product that does not wrap, with the second, which must then be a number, shifted left.
    fn factors(&self, product: Value, scalar: Scalar, shift: u32) -> Option<Vec<Input>> {
        let mut inputs = self.narrow_operands(product, Arith::Mul, scalar)?;
        let operands = self.shapes.function.operands_of(product, Arith::Mul)?;
        let [a, b] = [0, 1].map(|position| self.shapes.interval_in(operands[position], product));
        if shift > 0 {
            let scaled = self.shapes.number(operands[1])? << shift;
            inputs[1] =
                Interval::point(scaled).is_within(Interval::of(scalar)).then_some(Input::Number(scaled))?;
        }
        a.times(b)?.is_within(Interval::of(self.shapes.scalar(product))).then_some(inputs)
    }
}

fn step(op: Arith, inputs: Vec<Input>, scalar: Scalar, finish: Finish) -> Step {
    Step { op, inputs, scalar, finish, result: scalar }
}
