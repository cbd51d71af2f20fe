//! A real number with any number of binary digits, and its conversions.

use std::cmp::Ordering;

use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig, FpError, FpResult, Repr};
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};
use nc_dialects::Scalar;

/// A number, an infinity, or NaN for what is undefined. Those two and the signs of zeros follow IEEE 754.
///
/// What lies beyond 2^(2^40) is infinite, and what lies below its reciprocal is zero.
#[derive(Clone, Debug)]
pub struct Real(pub(crate) Form);

#[derive(Clone, Debug)]
pub(crate) enum Form {
    /// A zero, an infinity or NaN.
    Special(f64),
    Regular(Repr<2>),
}

/// The logarithm of the highest exponent.
pub(crate) const EXPONENT_BITS: isize = 40;

/// The result of an op. NaN is inexact only where the op is defined, but too dear to compute.
pub(crate) struct Rounded {
    pub value: Real,
    pub is_exact: bool,
}

pub(crate) fn context(precision: usize) -> Context<HalfEven> {
    Context::new(precision)
}

impl Real {
    /// The number that the bits of any type stand for.
    pub fn from_bits(scalar: Scalar, bits: u64) -> Real {
        if scalar.is_float() {
            scalar.to_float(bits).into()
        } else {
            Real::from_parts(scalar.to_integer(bits).into(), -scalar.fraction() as isize)
        }
    }

    pub(crate) fn from_parts(significand: IBig, exponent: isize) -> Real {
        Real(if significand.is_zero() {
            Form::Special(0.0)
        } else {
            Form::Regular(Repr::new(significand, exponent))
        })
    }

    /// The bits of the nearest float of this type, with ties to even.
    pub fn round(&self, scalar: Scalar) -> u64 {
        let number = match &self.0 {
            Form::Regular(_) if scalar.is_fixed() => return scalar.round(self.to_f64()),
            Form::Special(value) => return scalar.round(*value),
            Form::Regular(number) => number,
        };
        let digits = number.significand().unsigned_abs();
        let dropped = digits.bit_len().saturating_sub(120);
        // The last digit of a significand is 1, so something is lost if anything is dropped.
        let kept = u128::try_from(digits >> dropped).expect("120 digits fit") | 1;
        let magnitude = scalar.round_scaled(kept, (number.exponent() + dropped as isize) as i64);
        if self.is_negative() { magnitude | scalar.sign_bit() } else { magnitude }
    }

    pub fn to_f64(&self) -> f64 {
        f64::from_bits(self.round(Scalar::F64))
    }

    /// As Rust's `as`.
    pub(crate) fn to_integer(&self) -> i128 {
        match &self.0 {
            Form::Regular(number) if self.binade() < 126 => {
                let (digits, exponent) = (number.significand().unsigned_abs(), number.exponent());
                let whole: UBig = if exponent < 0 {
                    digits >> exponent.unsigned_abs()
                } else {
                    digits << exponent as usize
                };
                i128::try_from(number.sign() * whole).expect("126 digits fit")
            }
            Form::Regular(_) | Form::Special(_) => self.to_f64() as i128,
        }
    }

    pub fn is_nan(&self) -> bool {
        matches!(self.0, Form::Special(value) if value.is_nan())
    }

    pub fn is_finite(&self) -> bool {
        self.regular().is_some() || self.is_zero()
    }

    pub fn is_zero(&self) -> bool {
        matches!(self.0, Form::Special(0.0))
    }

    pub(crate) fn is_negative(&self) -> bool {
        match &self.0 {
            Form::Special(value) => value.is_sign_negative(),
            Form::Regular(number) => number.sign() == Sign::Negative,
        }
    }

    pub(crate) fn regular(&self) -> Option<&Repr<2>> {
        if let Form::Regular(number) = &self.0 { Some(number) } else { None }
    }

    /// `floor(log2(abs(self)))`. That of zero is below all others, and that of an infinity or NaN above them.
    pub(crate) fn binade(&self) -> isize {
        match &self.0 {
            Form::Regular(number) => number.exponent() + number.digits() as isize - 1,
            Form::Special(0.0) => -4 << EXPONENT_BITS,
            Form::Special(_) => 4 << EXPONENT_BITS,
        }
    }

    pub(crate) fn with_sign(&self, is_negative: bool) -> Real {
        Real(match &self.0 {
            _ if self.is_negative() == is_negative => self.0.clone(),
            Form::Special(value) => Form::Special(-value),
            Form::Regular(number) => Form::Regular(-number.clone()),
        })
    }

    pub(crate) fn negated(&self) -> Real {
        self.with_sign(!self.is_negative())
    }

    pub(crate) fn abs(&self) -> Real {
        self.with_sign(false)
    }

    /// Exactly `self * 2^power`.
    pub(crate) fn scaled(&self, power: isize) -> Real {
        let scale =
            |number: &Repr<2>| Real::from_parts(number.significand().clone(), number.exponent() + power);
        self.regular().map_or_else(|| self.clone(), scale)
    }

    /// A float that does what this number does when it meets a zero, an infinity or NaN. It has the same sign,
    /// lies on the same side of 1, and is odd, even or no integer alike.
    pub(crate) fn stand_in(&self) -> f64 {
        let magnitude: f64 = match &self.0 {
            Form::Special(value) => return *value,
            Form::Regular(number) => match (number.exponent(), self.binade()) {
                (_, ..0) => 0.5,
                (..0, _) => 1.5,
                (0, 0) => 1.0,
                (0, _) => 3.0,
                (1.., _) => 2.0,
            },
        };
        if self.is_negative() { -magnitude } else { magnitude }
    }
}

impl From<f64> for Real {
    fn from(value: f64) -> Real {
        if value == 0.0 || !value.is_finite() {
            return Real(Form::Special(value));
        }
        let (field, fraction) = (value.abs().to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
        let digits = (fraction | u64::from(field != 0) << 52) as i64;
        Real::from_parts((value.signum() as i64 * digits).into(), field.max(1) as isize - 1075)
    }
}

impl PartialEq for Real {
    fn eq(&self, other: &Real) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Real {
    fn partial_cmp(&self, other: &Real) -> Option<Ordering> {
        match self.regular().zip(other.regular()) {
            Some((a, b)) => Some(a.cmp(b)),
            None => self.stand_in().partial_cmp(&other.stand_in()),
        }
    }
}

impl Rounded {
    pub fn exact(value: impl Into<Real>) -> Rounded {
        Rounded { value: value.into(), is_exact: true }
    }

    pub fn inexact(value: impl Into<Real>) -> Rounded {
        Rounded { value: value.into(), is_exact: false }
    }

    /// For a result whose operands may have been rounded themselves.
    pub fn exact_if(self, condition: bool) -> Rounded {
        Rounded { is_exact: self.is_exact && condition, ..self }
    }

    pub fn with_sign(self, is_negative: bool) -> Rounded {
        Rounded { value: self.value.with_sign(is_negative), ..self }
    }

    /// Makes it infinite or zero if its exponent is out of range.
    pub fn limited(self) -> Rounded {
        let binade = self.value.binade();
        if self.value.regular().is_none() || binade.abs() >> EXPONENT_BITS == 0 {
            return self;
        }
        Rounded::inexact(if binade > 0 { f64::INFINITY } else { 0.0 }).with_sign(self.value.is_negative())
    }
}

impl From<FpResult<FBig<HalfEven>>> for Rounded {
    fn from(result: FpResult<FBig<HalfEven>>) -> Rounded {
        match result {
            Ok(rounded) => {
                let is_exact = rounded.error_ref().is_none();
                let number = rounded.value().into_repr();
                let form = if number.significand().is_zero() {
                    Form::Special(number.sign() * if number.is_infinite() { f64::INFINITY } else { 0.0 })
                } else {
                    Form::Regular(number)
                };
                Rounded { value: Real(form), is_exact }.limited()
            }
            Err(FpError::Overflow(sign)) => Rounded::inexact(sign * f64::INFINITY),
            Err(FpError::Underflow(sign)) => Rounded::inexact(sign * 0.0f64),
            Err(FpError::InfiniteInput | FpError::OutOfDomain | FpError::Indeterminate) => {
                Rounded::exact(f64::NAN)
            }
            Err(FpError::ZivRetryLimitExceeded) => Rounded::inexact(f64::NAN),
        }
    }
}
