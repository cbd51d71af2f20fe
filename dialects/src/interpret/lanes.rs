//! Arithmetic, masks, and moves between lanes.

use super::{Interpreter, JUNK, Step, Stop};
use crate::{Arith, OpData, Scalar, Value, Vector};

pub(crate) fn junk(scalar: Scalar) -> u64 {
    u64::from_le_bytes([JUNK; 8]) & scalar.all_ones()
}

impl Interpreter<'_> {
    pub(super) fn arith(&mut self, op: Arith, operands: &[Value], result: Value) -> Step {
        let (from, to) = (self.function.ty(operands[operands.len() - 1]), self.function.ty(result));
        if from.lanes != to.lanes {
            let lanes = op.evaluate_lanes(from.scalar, to.scalar, &[&self.lanes[self.range(operands[0])]]);
            self.set_lanes(result, &lanes.expect("only a bitcast changes the number of lanes"));
            return Ok(());
        }
        for lane in 0..to.lanes as usize {
            let mut bits = [0; 3];
            for (slot, &operand) in bits.iter_mut().zip(operands) {
                *slot = self.lane(operand, lane);
            }
            // A mask may have padding, which selects padding. Logic and casts keep some byte of it, or its inverse.
            if op == Arith::Select && bits[0].to_le_bytes().iter().any(|byte| [JUNK, !JUNK].contains(byte)) {
                self.set_lane(result, lane, junk(to.scalar));
                continue;
            }
            if op == Arith::Select {
                self.truth(operands[0], lane)?;
            }
            let Some(computed) = self.evaluate(op, from.scalar, to.scalar, &bits) else {
                return Err(Stop::Undefined("an integer is divided by zero".into()));
            };
            self.set_lane(result, lane, computed);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn evaluate(&mut self, op: Arith, from: Scalar, to: Scalar, operands: &[u64]) -> Option<u64> {
        match &mut self.environment {
            None => op.evaluate(from, to, operands),
            Some(environment) => environment.evaluate(op, from, to, operands),
        }
    }

    /// Whether it is an op on fixed-point numbers, and so has been run.
    pub(super) fn fixed(&mut self, op: Arith, data: &OpData) -> bool {
        let scalar = |value: &Value| self.function.ty(*value).scalar;
        let is_fixed = data.operands.iter().chain(&data.results).any(|value| scalar(value).is_fixed());
        if is_fixed {
            let operands: Vec<_> =
                data.operands.iter().map(|value| (scalar(value), self.get(*value))).collect();
            self.set(data.results[0], op.evaluate_fixed(&operands, scalar(&data.results[0]), data.model));
        }
        is_fixed
    }

    pub(super) fn math(&mut self, op: Arith, data: &OpData) -> Step {
        self.stage(&data.operands);
        let scalar = self.function.ty(data.results[0]).scalar;
        let flush = self.environment.is_some_and(|environment| environment.flush);
        let bits = self.function.evaluate_math(op, scalar, data.model, flush, &self.staged);
        self.set(data.results[0], bits.ok_or(String::from("this IR has no math library"))?);
        Ok(())
    }

    pub(super) fn vector(&mut self, op: &Vector, operands: &[Value], result: Value) -> Step {
        self.stage(operands);
        if *op == Vector::Any {
            (0..self.staged.len()).try_for_each(|lane| self.truth(operands[0], lane).map(drop))?;
        }
        let ty = self.function.ty(result);
        let lanes = op.evaluate(&self.staged, ty, junk(ty.scalar));
        self.set_lanes(result, &lanes);
        Ok(())
    }

    /// One lane of a mask. Instructions differ in which of its bits they look at, so all must agree.
    pub(super) fn truth(&self, mask: Value, lane: usize) -> Step<bool> {
        let bits = self.lane(mask, lane);
        if bits != 0 && bits != self.function.ty(mask).scalar.all_ones() {
            return Err(
                format!("lane {lane} of a mask is {bits:#x}, which is neither zero nor all ones").into()
            );
        }
        Ok(bits != 0)
    }
}
