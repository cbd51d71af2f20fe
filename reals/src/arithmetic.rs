//! Each op on floats, as an op on real numbers.

use std::cmp::Ordering;

use dashu_int::IBig;
use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::{BitTest, UnsignedAbs};
use nc_dialects::{Arith, Scalar, math_ops};

use crate::Real;
use crate::functions;
use crate::real::{Rounded, context};

impl Real {
    /// What an op from floats to a float gives, within a unit of the last of `precision` binary digits.
    /// A cast changes nothing. Ops that source cannot apply to floats give NaN, and so do `sin`, `cos` and `tan`
    /// beyond 2^65536.
    pub fn apply(op: Arith, operands: &[&Real], precision: usize) -> Real {
        apply(op, operands, precision).value
    }
}

pub(crate) fn apply(op: Arith, operands: &[&Real], precision: usize) -> Rounded {
    let (a, b) = (operands[0], operands[1.min(operands.len() - 1)]);
    match op {
        Arith::Add => add(a, b, precision),
        Arith::Sub => subtract(a, b, precision),
        Arith::Mul => multiply(a, b, precision),
        Arith::Div => divide(a, b, precision),
        Arith::Rem => remainder(a, b),
        Arith::Sqrt => root(a, precision),
        Arith::Fma => add(&exact_product(a, b), operands[2], precision),
        Arith::Neg => Rounded::exact(a.negated()),
        Arith::Abs => Rounded::exact(a.abs()),
        Arith::CopySign => Rounded::exact(a.with_sign(b.is_negative())),
        Arith::Min => Rounded::exact(extreme(a, b, Ordering::Less)),
        Arith::Max => Rounded::exact(extreme(a, b, Ordering::Greater)),
        Arith::Floor | Arith::Ceil | Arith::Trunc | Arith::Round | Arith::RoundEven => {
            Rounded::exact(to_whole(op, a))
        }
        Arith::Cast | Arith::Fence | Arith::Pin => Rounded::exact(a.clone()),
        math_ops!() => functions::apply(op, a, b, precision),
        _ => Rounded::inexact(f64::NAN),
    }
}

/// What the interpreter makes of an op on `f64`s.
pub(crate) fn on_floats(op: Arith, a: f64, b: f64) -> u64 {
    op.evaluate(Scalar::F64, Scalar::F64, &[a.to_bits(), b.to_bits()]).expect("the op takes floats")
}

pub(crate) fn add(a: &Real, b: &Real, precision: usize) -> Rounded {
    match (a.regular(), b.regular()) {
        (Some(a), Some(b)) => unsigned_zero(context(precision).add(a, b).into()),
        (Some(_), None) if b.is_zero() => shorten(a, precision),
        (None, Some(_)) if a.is_zero() => shorten(b, precision),
        _ => Rounded::exact(a.stand_in() + b.stand_in()),
    }
}

pub(crate) fn subtract(a: &Real, b: &Real, precision: usize) -> Rounded {
    match a.regular().zip(b.regular()) {
        Some((a, b)) => unsigned_zero(context(precision).sub(a, b).into()),
        None => add(a, &b.negated(), precision),
    }
}

/// The library makes -0 of `0.5 - 0.5`.
fn unsigned_zero(sum: Rounded) -> Rounded {
    if sum.value.is_zero() { sum.with_sign(false) } else { sum }
}

pub(crate) fn multiply(a: &Real, b: &Real, precision: usize) -> Rounded {
    match a.regular().zip(b.regular()) {
        Some((a, b)) => context(precision).mul(a, b).into(),
        None => Rounded::exact(a.stand_in() * b.stand_in()),
    }
}

pub(crate) fn exact_product(a: &Real, b: &Real) -> Real {
    match a.regular().zip(b.regular()) {
        Some((a, b)) => Real::from_parts(a.significand() * b.significand(), a.exponent() + b.exponent()),
        None => (a.stand_in() * b.stand_in()).into(),
    }
}

pub(crate) fn divide(a: &Real, b: &Real, precision: usize) -> Rounded {
    match a.regular().zip(b.regular()) {
        Some((a, b)) => context(precision).div(a, b).into(),
        None => Rounded::exact(a.stand_in() / b.stand_in()),
    }
}

pub(crate) fn root(a: &Real, precision: usize) -> Rounded {
    match a.regular() {
        Some(a) => context(precision).sqrt(a).into(),
        None => Rounded::exact(a.stand_in().sqrt()),
    }
}

/// Rounds to this many digits.
pub(crate) fn shorten(a: &Real, precision: usize) -> Rounded {
    match a.regular() {
        Some(a) => context(precision).add(a, &dashu_float::Repr::zero()).into(),
        None => Rounded::exact(a.clone()),
    }
}

fn remainder(a: &Real, b: &Real) -> Rounded {
    if a.abs() < b.abs() {
        return Rounded::exact(a.clone());
    }
    let Some((dividend, divisor)) = a.regular().zip(b.regular()) else { return Rounded::exact(f64::NAN) };
    let unit = dividend.exponent().min(divisor.exponent());
    let modulus =
        ConstDivisor::new(divisor.significand().unsigned_abs() << (divisor.exponent() - unit) as usize);
    // The dividend may have too many zeros to write out.
    let power = modulus.reduce(2u8).pow(&((dividend.exponent() - unit) as usize).into());
    let digits = (power * modulus.reduce(dividend.significand().unsigned_abs())).residue();
    Rounded::exact(Real::from_parts(digits.into(), unit).with_sign(a.is_negative()))
}

fn extreme(a: &Real, b: &Real, wanted: Ordering) -> Real {
    match a.partial_cmp(b).map(|order| order.then(b.is_negative().cmp(&a.is_negative()))) {
        Some(order) => if order == wanted { a } else { b }.clone(),
        None => f64::NAN.into(),
    }
}

fn to_whole(op: Arith, a: &Real) -> Real {
    let Some(number) = a.regular().filter(|number| number.exponent() < 0) else { return a.clone() };
    let (digits, places) = (number.significand().unsigned_abs(), number.exponent().unsigned_abs());
    // Only the last whole digit and the side of a half matter, and a small float can show both.
    let fraction = match (places, digits.bit(places - 1)) {
        (1, _) => 0.5,
        (_, true) => 0.75,
        (_, false) => 0.25,
    };
    let rest = f64::from(digits.bit(places)) + fraction;
    let rounded = f64::from_bits(on_floats(op, if a.is_negative() { -rest } else { rest }, 0.0)).abs();
    let whole = IBig::from((digits >> (places + 1)) << 1) + rounded as u8;
    Real::from_parts(whole, 0).with_sign(a.is_negative())
}
