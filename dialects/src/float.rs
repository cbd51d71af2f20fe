//! The floating-point formats, and rounding to each of them exactly once.

use std::cmp::Ordering;

use crate::Scalar;

impl Scalar {
    pub const FLOATS: [Scalar; 4] = [Scalar::F32, Scalar::F64, Scalar::F16, Scalar::Bf16];

    /// Whether this is `f16` or `bf16`.
    pub fn is_half(self) -> bool {
        matches!(self, Scalar::F16 | Scalar::Bf16)
    }

    /// How many binary digits a float has, counting the hidden one.
    pub fn digits(self) -> u32 {
        match self {
            Scalar::Bf16 => 8,
            Scalar::F16 => 11,
            Scalar::F32 => f32::MANTISSA_DIGITS,
            _ => f64::MANTISSA_DIGITS,
        }
    }

    /// The exponent of the highest finite float. That of the least normal one is 1 less this.
    pub fn highest_exponent(self) -> i32 {
        (1 << (self.bits() - self.digits() - 1)) - 1
    }

    pub fn infinity(self) -> u64 {
        self.sign_bit() - (1 << (self.digits() - 1))
    }

    pub fn quiet_nan(self) -> u64 {
        self.infinity() | self.infinity() >> 1
    }

    pub fn is_nan(self, bits: u64) -> bool {
        self.is_float() && bits & !self.sign_bit() > self.infinity()
    }

    /// The number that the bits of a float or a fixed-point number stand for, to 53 digits.
    pub fn to_float(self, bits: u64) -> f64 {
        match self {
            Scalar::F16 => {
                let (exponent, fraction) = (bits >> 10 & 0x1f, bits & 0x3ff);
                let magnitude = match exponent {
                    0 => fraction as f64 / f64::from(1 << 24),
                    0x1f if fraction == 0 => f64::INFINITY,
                    0x1f => f64::NAN,
                    _ => f64::from_bits((exponent + 1023 - 15) << 52 | fraction << 42),
                };
                if bits & self.sign_bit() == 0 { magnitude } else { -magnitude }
            }
            Scalar::Bf16 => Scalar::F32.to_float(bits << 16),
            Scalar::F32 => f32::from_bits(bits as u32).into(),
            Scalar::Fix(format) => self.to_integer(bits) as f64 * format.step(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of `value`, rounded to this floating-point or fixed-point type.
    pub fn round(self, value: f64) -> u64 {
        match self {
            Scalar::F16 | Scalar::Bf16 => {
                let (exponent, fraction) = (value.abs().to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
                let magnitude = match exponent {
                    _ if value.is_nan() => self.quiet_nan(),
                    0 => 0,
                    _ => self.round_scaled((fraction | 1 << 52).into(), exponent as i64 - 1075),
                };
                self.with_sign(magnitude, value.is_sign_negative())
            }
            Scalar::F32 => (value as f32).to_bits().into(),
            Scalar::Fix(format) => self.saturate(format.steps_in(value)),
            _ => value.to_bits(),
        }
    }

    /// The bits of the float nearest to an integer. Going through `f64` would round twice.
    pub fn round_integer(self, value: i128) -> u64 {
        self.with_sign(self.round_scaled(value.unsigned_abs(), 0), value < 0)
    }

    /// The bits of the float nearest to `mantissa × 2^exponent`.
    pub fn round_scaled(self, mantissa: u128, exponent: i64) -> u64 {
        if mantissa == 0 {
            return 0;
        }
        let (digits, highest) = (i64::from(self.digits()), i64::from(self.highest_exponent()));
        let top = exponent + i64::from(mantissa.ilog2());
        let binade = top.max(1 - highest);
        let kept_digits = digits - (binade - top);
        if top > highest || kept_digits < 0 {
            return if top > highest { self.infinity() } else { 0 };
        }
        let aligned = mantissa << mantissa.leading_zeros();
        let kept = aligned.unbounded_shr(128 - kept_digits as u32) as u64;
        let rounds_up = aligned << kept_digits > (1 << 127) - u128::from(kept & 1);
        // The hidden digit adds one to the exponent's field, and so does a carry out of the digits.
        (((binade + highest - 1) as u64) << (digits - 1)) + kept + u64::from(rounds_up)
    }

    /// Rounds a number of which `nearest` is the nearest `f64`, to a narrower type. `side` tells whether
    /// the number is below or above `nearest`, and is asked only where that may break a tie.
    pub(crate) fn round_beside(self, nearest: f64, side: impl FnOnce() -> Ordering) -> u64 {
        let [below, above] = [nearest.next_down(), nearest.next_up()].map(|value| self.round(value));
        let may_be_tie = below != above && nearest != 0.0 && nearest.to_bits() & 1 == 0;
        match may_be_tie.then(side) {
            Some(Ordering::Less) => below,
            Some(Ordering::Greater) => above,
            Some(Ordering::Equal) | None => self.round(nearest),
        }
    }

    fn with_sign(self, magnitude: u64, is_negative: bool) -> u64 {
        if is_negative { magnitude | self.sign_bit() } else { magnitude }
    }
}
