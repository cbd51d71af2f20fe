//! The ops that are defined only by a bound on their error, so that processors differ in their bits.
//!
//! The interpreter keeps just the digits that the bound promises, and is thus as far off as any of them.

use crate::{Arith, Function, Kind, Op, Scalar};

/// What an op estimates, and how well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Estimate {
    pub op: Arith,
    /// It gives `1 / sqrt(a)`, and not `1 / a`.
    pub is_of_root: bool,
    /// The relative error is at most 2 to minus this. Zeros, infinities and NaN are as in the exact result,
    /// and a subnormal reciprocal is unspecified.
    pub digits: u32,
    /// A subnormal operand counts as zero.
    pub flushes: bool,
}

impl Estimate {
    /// The most accurate come first.
    pub const ALL: [Estimate; 6] = [
        Estimate { op: Arith::Reciprocal14, is_of_root: false, digits: 14, flushes: false },
        Estimate { op: Arith::InverseRoot14, is_of_root: true, digits: 14, flushes: false },
        Estimate { op: Arith::Reciprocal11, is_of_root: false, digits: 11, flushes: true },
        Estimate { op: Arith::InverseRoot11, is_of_root: true, digits: 11, flushes: true },
        Estimate { op: Arith::Reciprocal8, is_of_root: false, digits: 8, flushes: false },
        Estimate { op: Arith::InverseRoot8, is_of_root: true, digits: 8, flushes: false },
    ];

    pub fn of(op: Arith) -> Option<Estimate> {
        Estimate::ALL.into_iter().find(|estimate| estimate.op == op)
    }

    /// What is estimated for an operand with these bits.
    pub fn ideal(self, ty: Scalar, bits: u64) -> f64 {
        let is_flushed = self.flushes && bits & ty.infinity() == 0;
        let operand = ty.to_float(if is_flushed { bits & ty.sign_bit() } else { bits });
        if self.is_of_root { operand.sqrt() } else { operand }.recip()
    }
}

impl Function {
    /// Whether compiled code may differ from the interpreter in the last digits of a result.
    pub fn has_estimates(&self) -> bool {
        let is_estimate = |op: Op| matches!(self[op].kind, Kind::Arith(op) if Estimate::of(op).is_some());
        self.ops_in(&[self.body]).any(is_estimate)
    }
}

/// The meaning of the op at this position in [`Estimate::ALL`].
pub(super) fn evaluate<const POSITION: usize>([bits, ..]: [u64; 3], ty: Scalar) -> u64 {
    let estimate = Estimate::ALL[POSITION];
    let ideal = estimate.ideal(ty, bits);
    if !ideal.is_normal() {
        return ty.round(ideal);
    }
    let unit = 1 << (f64::MANTISSA_DIGITS - estimate.digits);
    ty.round(f64::from_bits((ideal.to_bits() + unit / 2) & !(unit - 1)))
}
