//! Finite numbers with digits enough to be rounded once, in any mode.

use super::Rounding;

/// `digits × 2^exponent`. A result that has too many digits keeps at least 60, the last of which is set.
#[derive(Clone, Copy)]
pub(super) struct Exact {
    pub is_negative: bool,
    digits: u128,
    exponent: i32,
}

impl Exact {
    pub fn integer(value: i128) -> Exact {
        Exact { is_negative: value < 0, digits: value.unsigned_abs(), exponent: 0 }
    }

    pub fn float(value: f64) -> Exact {
        let (field, fraction) = ((value.abs().to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
        let digits = (fraction | u64::from(field != 0) << 52).into();
        Exact { is_negative: value.is_sign_negative(), digits, exponent: field.max(1) - 1075 }
    }

    /// The exponent of the first digit, unless this is zero.
    pub fn top(self) -> Option<i32> {
        Some(self.exponent + self.digits.checked_ilog2()? as i32)
    }

    pub fn negated(self) -> Exact {
        Exact { is_negative: !self.is_negative, ..self }
    }

    pub fn scaled(self, power: i32) -> Exact {
        Exact { exponent: self.exponent + power, ..self }
    }

    pub fn times(self, other: Exact) -> Exact {
        let is_negative = self.is_negative != other.is_negative;
        Exact { is_negative, digits: self.digits * other.digits, exponent: self.exponent + other.exponent }
    }

    pub fn over(self, other: Exact) -> Exact {
        let wide = self.with_exponent(self.top().unwrap_or(0) - 126);
        let digits = (wide.digits / other.digits) | u128::from(!wide.digits.is_multiple_of(other.digits));
        Exact {
            is_negative: self.is_negative != other.is_negative,
            digits,
            exponent: wide.exponent - other.exponent,
        }
    }

    pub fn root(self) -> Exact {
        let wide = self.with_exponent((self.top().unwrap_or(0) - 124) & !1);
        let root = wide.digits.isqrt();
        Exact { digits: root | u128::from(root * root != wide.digits), exponent: wide.exponent / 2, ..self }
    }

    /// The mode decides the sign of a zero.
    pub fn plus(self, other: Exact, rounding: Rounding) -> Exact {
        let exponent = self.top().max(other.top()).unwrap_or(0) - 124;
        let signed =
            |term: Exact| term.with_exponent(exponent).digits as i128 * if term.is_negative { -1 } else { 1 };
        let sum = Exact::integer(signed(self) + signed(other)).scaled(exponent);
        match (sum.digits, self.is_negative == other.is_negative) {
            (0, true) => Exact { is_negative: self.is_negative, ..sum },
            (0, false) => Exact { is_negative: rounding == Rounding::Down, ..sum },
            _ => sum,
        }
    }

    /// Whether the mode takes every inexact number of this sign away from zero.
    pub fn goes_outwards(self, rounding: Rounding) -> bool {
        rounding == if self.is_negative { Rounding::Down } else { Rounding::Up }
    }

    /// The magnitude as a whole number of `2^unit`, and whether that is inexact.
    pub fn in_units(self, unit: i32, rounding: Rounding) -> (u128, bool) {
        let quarters = self.with_exponent(unit - 2).digits;
        let (units, rest) = (quarters >> 2, quarters & 3);
        let rises = match rounding {
            Rounding::Nearest => rest + (units & 1) > 2,
            Rounding::Down | Rounding::Up | Rounding::TowardZero => rest != 0 && self.goes_outwards(rounding),
        };
        (units + u128::from(rises), rest != 0)
    }

    /// The last digit stands for all those that are lost.
    fn with_exponent(self, exponent: i32) -> Exact {
        let distance = exponent.abs_diff(self.exponent);
        let digits = if exponent <= self.exponent {
            self.digits.unbounded_shl(distance)
        } else {
            let kept = self.digits.unbounded_shr(distance);
            kept | u128::from(kept.unbounded_shl(distance) != self.digits)
        };
        Exact { digits, exponent, ..self }
    }
}
