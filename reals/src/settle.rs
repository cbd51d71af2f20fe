//! Arithmetic that notices when its precision is too low.
//!
//! Agreement between two precisions proves little: both make 0 of `(1e300 + 1) - 1e300`. So each inexact number has a
//! *shadow*, computed alike but with random errors that are larger than those of rounding. The digits that the two
//! share are right. Unlike intervals, shadows do not drift apart in a stable recurrence.

use std::fmt;

use nc_dialects::{Arith, Status};
use smallvec::SmallVec;

use crate::Real;
use crate::arithmetic::{add, apply, on_floats, subtract};
use crate::real::Rounded;

/// The precision that suits most formulas.
pub(crate) const LEAST_PRECISION: usize = 128;

/// From here on, numbers that cannot be told apart are equal, as `0.1 * 10` and `1` are.
const TIE_PRECISION: usize = 3000;

/// Even then, only a difference below 2 to this power may be taken as none.
const TIE_BINADE: isize = -1200;

/// How many of its last digits a shadow has disturbed.
const NOISY_DIGITS: isize = 24;

/// Why a call has no real result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// A check fails.
    Failed(Status),
    OutOfFuel,
    /// Thousands of digits are too few, as at a pole or in a chaotic loop.
    Unsettled,
    /// The function is not the front end's, or the arguments are not its own.
    Undefined,
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Failed(status) => write!(out, "the call fails with {status}"),
            Stop::OutOfFuel => out.write_str("the computation takes too many steps"),
            Stop::Unsettled => out.write_str("the result needs too many digits"),
            Stop::Undefined => out.write_str("the call has no meaning"),
        }
    }
}

impl std::error::Error for Stop {}

pub(crate) type Step<T = ()> = Result<T, Stop>;

#[derive(Clone, Debug)]
pub(crate) struct Number {
    pub value: Real,
    /// `None` if the value is exact.
    shadow: Option<Real>,
}

impl From<Real> for Number {
    fn from(value: Real) -> Number {
        Number { value, shadow: None }
    }
}

impl Number {
    /// Whether the shadow has this many digits of the value.
    pub fn is_good_to(&self, digits: usize) -> bool {
        match &self.shadow {
            None => true,
            Some(shadow) if self.value.regular().is_none() => {
                *shadow == self.value || shadow.is_nan() && self.value.is_nan()
            }
            Some(shadow) => {
                subtract(&self.value, shadow, 8).value.binade() < self.value.binade() - digits as isize
            }
        }
    }

    pub fn is_exact(&self) -> bool {
        self.shadow.is_none()
    }

    fn shadow(&self) -> &Real {
        self.shadow.as_ref().unwrap_or(&self.value)
    }
}

pub(crate) struct Arithmetic<'a> {
    pub precision: usize,
    /// A unit is about the time of an integer op.
    pub fuel: &'a mut u64,
    random: fastrand::Rng,
}

/// Tries ever higher precisions, from this one up, while the attempt is [`Stop::Unsettled`].
pub(crate) fn settle<T>(
    mut precision: usize,
    fuel: &mut u64,
    mut attempt: impl FnMut(&mut Arithmetic) -> Step<T>,
) -> Step<T> {
    loop {
        match attempt(&mut Arithmetic { precision, fuel, random: fastrand::Rng::with_seed(precision as u64) })
        {
            Err(Stop::Unsettled) if precision < TIE_PRECISION => precision *= 3,
            ended => return ended,
        }
    }
}

impl Arithmetic<'_> {
    pub fn spend(&mut self, fuel: u64) -> Step {
        let left = self.fuel.checked_sub(fuel);
        *self.fuel = left.unwrap_or(0);
        left.map(drop).ok_or(Stop::OutOfFuel)
    }

    /// As [`Real::apply`].
    pub fn apply(&mut self, op: Arith, operands: &[&Number]) -> Step<Number> {
        if operands.iter().all(|operand| operand.is_exact()) {
            return self.in_step(op, operands);
        }
        match op {
            Arith::Rem if operands.iter().all(|operand| operand.value.regular().is_some()) => {
                let quotient = self.apply(Arith::Div, operands)?;
                let whole = self.apply(Arith::Trunc, &[&quotient])?;
                let multiple = self.apply(Arith::Mul, &[&whole, operands[1]])?;
                self.apply(Arith::Sub, &[operands[0], &multiple])
            }
            // These jump, or leave their domains, only at multiples of a half.
            Arith::Floor
            | Arith::Ceil
            | Arith::Trunc
            | Arith::Round
            | Arith::RoundEven
            | Arith::Asin
            | Arith::Acos
            | Arith::Log1p => {
                let operand = self.snap(operands[0])?;
                self.in_step(op, &[&operand])
            }
            Arith::Pow if operands[0].value.is_negative() => {
                let exponent = self.snap(operands[1])?;
                self.in_step(op, &[operands[0], &exponent])
            }
            _ => self.in_step(op, operands),
        }
    }

    pub fn compare(&mut self, op: Arith, a: &Number, b: &Number) -> Step<bool> {
        let is_plain = a.is_exact() && b.is_exact() || !a.value.is_finite() || !b.value.is_finite();
        let order = if is_plain {
            self.spend(2)?;
            a.value.partial_cmp(&b.value)
        } else {
            self.in_step(Arith::Sub, &[a, b])?.value.partial_cmp(&0.0.into())
        };
        Ok(on_floats(op, order.map_or(f64::NAN, |order| f64::from(order as i8)), 0.0) != 0)
    }

    /// Gives a number that has just been rounded its shadow.
    pub fn shade(&mut self, rounded: Rounded) -> Number {
        let shadow = (!rounded.is_exact).then(|| self.disturb(&rounded.value));
        Number { value: rounded.value, shadow }
    }

    fn in_step(&mut self, op: Arith, operands: &[&Number]) -> Step<Number> {
        let values: SmallVec<[&Real; 3]> = operands.iter().map(|operand| &operand.value).collect();
        let result = self.once(op, &values)?;
        if operands.iter().all(|operand| operand.is_exact()) {
            return Ok(self.shade(result));
        }
        let shadows: SmallVec<[&Real; 3]> = operands.iter().map(|operand| operand.shadow()).collect();
        let shadow = self.once(op, &shadows)?;
        let shadow =
            if result.is_exact && shadow.is_exact { shadow.value } else { self.disturb(&shadow.value) };
        if result.is_exact && shadow == result.value {
            return Ok(result.value.into());
        }
        let number = Number { value: result.value, shadow: Some(shadow) };
        if number.is_good_to(4) {
            Ok(number)
        } else if self.precision >= TIE_PRECISION && number.shadow().binade() < TIE_BINADE {
            Ok(Real::from(0.0).into())
        } else {
            Err(Stop::Unsettled)
        }
    }

    fn once(&mut self, op: Arith, operands: &[&Real]) -> Step<Rounded> {
        let is_angle = matches!(op, Arith::Sin | Arith::Cos | Arith::Tan) && operands[0].is_finite();
        let reduced = if is_angle { operands[0].binade().clamp(0, 1 << 16) as usize } else { 0 };
        let words = (self.precision + reduced).div_ceil(64) as u64;
        self.spend(match op {
            _ if op.is_math() => (600 + words * words * 4) * words,
            Arith::Mul | Arith::Fma => 6 + words * words / 32,
            Arith::Div | Arith::Sqrt | Arith::Rem => 16 + words * words / 16,
            _ => 6 + words / 4,
        })?;
        let result = apply(op, operands, self.precision);
        if result.value.is_nan() && !result.is_exact { Err(Stop::Unsettled) } else { Ok(result) }
    }

    fn disturb(&mut self, value: &Real) -> Real {
        if value.regular().is_none() {
            return value.clone();
        }
        let size = self.random.i32(1 << (NOISY_DIGITS - 4)..1 << NOISY_DIGITS);
        let noise = Real::from_parts(size.into(), value.binade() - self.precision as isize);
        add(value, &noise.with_sign(self.random.bool()), self.precision).value
    }

    /// The nearest multiple of a half if the number cannot be told from it, and otherwise the number.
    fn snap(&mut self, number: &Number) -> Step<Number> {
        if number.is_exact() || !number.value.is_finite() {
            return Ok(number.clone());
        }
        let half = Real::apply(Arith::Round, &[&number.value.scaled(1)], self.precision).scaled(-1).into();
        Ok(if self.compare(Arith::Eq, number, &half)? { half } else { number.clone() })
    }
}
