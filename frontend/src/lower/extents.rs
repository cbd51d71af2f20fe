//! The checks that make a shape safe to index: no extent is negative, and nothing overflows.

use nc_dialects::{Arith, MAX_EXTENT, Scalar, Status, Value};

use super::integers::HORIZON;
use super::value::DataType;
use super::{Lowered, Lowering};

impl Lowering<'_> {
    /// The extents that are not constants, and the most that their product may be.
    pub(super) fn variable_extents(&self, ty: &DataType) -> (Vec<Value>, i64) {
        let (fixed, variable): (Vec<Value>, _) =
            ty.shape.iter().partition(|&&extent| self.builder.integer(extent).is_some());
        let fixed = fixed.iter().filter_map(|&extent| self.builder.integer(extent));
        (
            variable,
            fixed.fold(MAX_EXTENT / self.element_bytes(ty.element), |most, extent| most / extent.max(1)),
        )
    }

    /// The size of an array in bytes. If that is too large, the kernel ends with `too_large`.
    pub(super) fn checked_bytes(&mut self, ty: &DataType, too_large: Status) -> Lowered<Value> {
        let (variable, most) = self.variable_extents(ty);
        if most == 0 {
            return Err(self.error(self.builder.span, "this array is too large", "more than 2^48 bytes"));
        }
        let mut product = None;
        for (position, &extent) in variable.iter().enumerate().rev() {
            if too_large != Status::ARGUMENT {
                self.require_not_negative(extent);
            }
            let most = if position == 0 { most } else { MAX_EXTENT };
            let next = product.map_or(extent, |inner| {
                self.limit(extent, MAX_EXTENT, too_large);
                self.exact_product(extent, inner, too_large)
            });
            self.limit(next, most, too_large);
            product = Some(next);
        }
        let mut factors = vec![self.builder.index(self.element_bytes(ty.element))];
        factors.extend(ty.shape.iter().filter(|extent| !variable.contains(extent)).chain(&product));
        Ok(self.product(&factors))
    }

    /// The product of two extents. It may still be negative as an `i64`.
    pub(super) fn exact_product(&mut self, first: Value, second: Value, status: Status) -> Value {
        let product = self.arith(Arith::Mul, first, second);
        if self.unwrapped_range(product, HORIZON).is_none() {
            let [first, second] = [first, second].map(|factor| self.builder.cast(factor, Scalar::U64));
            let high = self.arith(Arith::MulHigh, first, second);
            let fits = self.builder.arith_with(Arith::Eq, high, 0);
            self.builder.check(fits, status);
        }
        product
    }

    /// Checks `0 <= value <= most`.
    pub(super) fn limit(&mut self, value: Value, most: i64, status: Status) {
        let (low, high) = self.range(value);
        if low < 0 || high > most.into() {
            let end = self.builder.index(most + 1);
            let holds = self.builder.is_below(value, end);
            self.builder.check(holds, status);
            self.note_range(value, (low.max(0), high.min(most.into())));
        }
    }

    pub(super) fn require_not_negative(&mut self, value: Value) {
        let (low, high) = self.range(value);
        if low < 0 {
            let zero = self.builder.index(0);
            self.require(Arith::Le, zero, value, Status::ARGUMENT);
            self.note_range(value, (0, high));
        }
    }

    /// Only a check outside all branches and loops holds for the rest of the kernel.
    fn note_range(&mut self, value: Value, range: (i128, i128)) {
        if self.walk.flow.regions == 0 {
            self.walk.ranges.insert(value, range);
        }
    }

    /// Checks that the arithmetic that gave an extent did not wrap, looking back this many ops.
    pub(super) fn require_no_overflow(&mut self, value: Value, horizon: u32) {
        let Some((op, &[first, second])) = self.builder.arith_of(value).filter(|_| horizon > 0) else {
            return;
        };
        if self.builder.ty(first).scalar != Scalar::I64 {
            return;
        }
        self.require_no_overflow(first, horizon - 1);
        self.require_no_overflow(second, horizon - 1);
        if self.unwrapped_range(value, HORIZON).is_some() {
            return;
        }
        let (actual, exact) = match op {
            Arith::Add => (value, self.arith(Arith::AddSat, first, second)),
            Arith::Sub => (value, self.arith(Arith::SubSat, first, second)),
            Arith::Mul => {
                (self.builder.arith_with(Arith::Shr, value, 63), self.arith(Arith::MulHigh, first, second))
            }
            Arith::Shl => (self.arith(Arith::Shr, value, second), first),
            _ => return,
        };
        self.require(Arith::Eq, actual, exact, Status::ARGUMENT);
    }
}
