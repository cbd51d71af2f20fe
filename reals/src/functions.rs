//! The math functions. The library does the series; this keeps from it the arguments that would take it for ever.

use std::cell::RefCell;
use std::f64::consts::{FRAC_PI_4, LN_2};

use dashu_float::ConstCache;
use dashu_int::ops::BitTest;
use nc_dialects::Arith;

use crate::Real;
use crate::arithmetic::{add, divide, exact_product, multiply, root, shorten};
use crate::real::{EXPONENT_BITS, Rounded, context};

/// The digits that are added where a function takes several steps.
const GUARD: usize = 24;

/// Reducing an angle takes as many digits of π as the angle has before its point.
const HIGHEST_ANGLE_BINADE: isize = 1 << 16;

thread_local! {
    static CONSTANTS: RefCell<ConstCache> = const { RefCell::new(ConstCache::new()) };
}

pub(crate) fn pi(precision: usize) -> Real {
    CONSTANTS.with_borrow_mut(|cache| Rounded::from(Ok(context(precision).pi(Some(cache)))).value)
}

/// Only the functions of two operands look at `b`.
pub(crate) fn apply(op: Arith, a: &Real, b: &Real, precision: usize) -> Rounded {
    match op {
        Arith::Pow => power(a, b, precision),
        Arith::Exp2 => power(&2.0.into(), a, precision),
        Arith::Hypot => hypot(a, b, precision),
        Arith::Atan2 => atan2(a, b, precision),
        _ => at_limit(op, a, precision).unwrap_or_else(|| in_range(op, a, precision)),
    }
}

/// The value at NaN, and wherever the argument is so small or so large that a limit gives every digit.
fn at_limit(op: Arith, x: &Real, precision: usize) -> Option<Rounded> {
    let (binade, is_negative) = (x.binade(), x.is_negative());
    let value = if x.is_nan() {
        x.clone()
    } else if binade < -((precision + GUARD) as isize) {
        match op {
            Arith::Exp | Arith::Cos | Arith::CosPi | Arith::Cosh => 1.0.into(),
            Arith::Expm1 | Arith::Log1p | Arith::Sin | Arith::Tan => x.clone(),
            Arith::Asin | Arith::Atan | Arith::Sinh | Arith::Tanh => x.clone(),
            Arith::SinPi => multiply(x, &pi(precision + GUARD), precision).value,
            Arith::Acos => return Some(Rounded::inexact(pi(precision).scaled(-1))),
            Arith::Log | Arith::Log2 | Arith::Log10 if x.is_zero() => f64::NEG_INFINITY.into(),
            Arith::Cbrt | Arith::Erf if x.is_zero() => x.clone(),
            _ => return None,
        }
    } else if binade >= EXPONENT_BITS {
        match op {
            Arith::Exp if is_negative => 0.0.into(),
            Arith::Expm1 if is_negative => (-1.0).into(),
            Arith::Exp | Arith::Expm1 | Arith::Cosh => f64::INFINITY.into(),
            Arith::Sinh => Real::from(f64::INFINITY).with_sign(is_negative),
            Arith::Tanh | Arith::Erf => Real::from(1.0).with_sign(is_negative),
            Arith::Sin | Arith::Cos | Arith::Tan if binade > HIGHEST_ANGLE_BINADE => f64::NAN.into(),
            Arith::Atan if binade > (precision + GUARD) as isize => {
                return Some(Rounded::inexact(pi(precision).scaled(-1)).with_sign(is_negative));
            }
            _ if x.is_finite() => return None,
            Arith::Cbrt => x.clone(),
            Arith::Log | Arith::Log2 | Arith::Log10 | Arith::Log1p if !is_negative => x.clone(),
            _ => f64::NAN.into(),
        }
    } else {
        return None;
    };
    Some(shorten(&value, precision).exact_if(x.regular().is_none()))
}

fn in_range(op: Arith, real: &Real, precision: usize) -> Rounded {
    if op == Arith::Erf {
        return erf(real, precision);
    }
    let (context, x) = (context(precision), real.regular().expect("the others are limits"));
    let result = CONSTANTS.with_borrow_mut(|cache| {
        let cache = Some(cache);
        match op {
            Arith::Exp => context.exp(x, cache),
            Arith::Expm1 => context.exp_m1(x, cache),
            Arith::Log => context.ln(x, cache),
            Arith::Log2 => context.log2(x, cache),
            Arith::Log10 => context.log10(x, cache),
            Arith::Log1p => context.ln_1p(x, cache),
            Arith::Cbrt => context.cbrt(x),
            Arith::Sin => context.sin(x, cache),
            Arith::Cos => context.cos(x, cache),
            Arith::Tan => context.tan(x, cache),
            Arith::SinPi => context.sin_pi(x, cache),
            Arith::CosPi => context.cos_pi(x, cache),
            Arith::Asin => context.asin(x, cache),
            Arith::Acos => context.acos(x, cache),
            Arith::Atan => context.atan(x, cache),
            Arith::Sinh => context.sinh(x, cache),
            Arith::Cosh => context.cosh(x, cache),
            Arith::Tanh => context.tanh(x, cache),
            _ => unreachable!("`{}` is not the library's", op.name()),
        }
    });
    // The library may call the rounding of an approximation exact. True ones are short, or end in a root.
    let result = Rounded::from(result);
    let is_short = result.value.regular().is_none_or(|value| value.digits() < precision / 2);
    let may_be_exact = match op {
        Arith::Cbrt => true,
        Arith::Log2 => x.digits() == 1,
        Arith::Log10 | Arith::SinPi | Arith::CosPi => is_short && x.digits() < precision / 2,
        _ => result.value.regular().is_none(),
    };
    result.exact_if(may_be_exact)
}

fn power(base: &Real, exponent: &Real, precision: usize) -> Rounded {
    let stand_in = base.stand_in().powf(exponent.stand_in());
    if base.regular().is_none() || exponent.regular().is_none() || stand_in.is_nan() || stand_in.abs() == 1.0
    {
        return Rounded::exact(stand_in);
    }
    let is_whole = exponent.stand_in().fract() == 0.0;
    let work = precision + GUARD + EXPONENT_BITS as usize;
    let result = if is_whole && exponent.binade() < EXPONENT_BITS {
        whole_power(&base.abs(), exponent.to_integer(), work)
    } else {
        let logarithm = in_range(Arith::Log, &base.abs(), work).value;
        let product = multiply(&logarithm, exponent, work).value;
        apply(Arith::Exp, &product, &product, precision).exact_if(false)
    };
    shorten(&result.value, precision).exact_if(result.is_exact).with_sign(stand_in < 0.0)
}

fn whole_power(base: &Real, exponent: i128, precision: usize) -> Rounded {
    let (count, mut result) = (exponent.unsigned_abs(), Rounded::exact(1.0));
    for digit in (0..=count.ilog2()).rev() {
        result = multiply(&result.value, &result.value, precision).exact_if(result.is_exact);
        if count.bit(digit as usize) {
            result = multiply(&result.value, base, precision).exact_if(result.is_exact);
        }
    }
    if exponent < 0 {
        divide(&1.0.into(), &result.value, precision).exact_if(result.is_exact)
    } else {
        result
    }
}

fn hypot(a: &Real, b: &Real, precision: usize) -> Rounded {
    if !a.is_finite() || !b.is_finite() {
        return Rounded::exact(a.stand_in().hypot(b.stand_in()));
    }
    let binade = a.binade().max(b.binade());
    let [a, b] = [a, b].map(|side| side.scaled(-binade));
    let sum = add(&exact_product(&a, &a), &exact_product(&b, &b), precision + GUARD);
    let length = root(&sum.value, precision).exact_if(sum.is_exact);
    Rounded { value: length.value.scaled(binade), ..length }.limited()
}

fn atan2(y: &Real, x: &Real, precision: usize) -> Rounded {
    let work = precision + GUARD;
    if y.regular().is_none() || x.regular().is_none() {
        let quarters = (y.stand_in().atan2(x.stand_in()) / FRAC_PI_4).round();
        let angle = multiply(&quarters.into(), &pi(work).scaled(-2), precision);
        return angle.exact_if(quarters == 0.0 || quarters.is_nan());
    }
    let slope = divide(y, x, work).value;
    let angle = apply(Arith::Atan, &slope, &slope, work).value;
    let turn = if x.is_negative() { pi(work) } else { 0.0.into() };
    add(&angle, &turn.with_sign(y.is_negative()), precision).exact_if(false)
}

/// By the series `2/√π · exp(-x²) · Σ x (2x²)^n / (1 · 3 ⋯ (2n + 1))`, whose terms do not cancel.
fn erf(x: &Real, precision: usize) -> Rounded {
    let work = precision + GUARD;
    let square = multiply(x, x, work).value;
    if square.to_f64() > work as f64 * LN_2 {
        return Rounded::inexact(1.0).with_sign(x.is_negative());
    }
    let (ratio, mut term, mut sum, mut odd) = (square.scaled(1), x.clone(), x.clone(), 1.0);
    while !term.is_zero() && term.binade() > sum.binade() - work as isize {
        odd += 2.0;
        term = divide(&multiply(&term, &ratio, work).value, &odd.into(), work).value;
        sum = add(&sum, &term, work).value;
    }
    let weight = apply(Arith::Exp, &square.negated(), &square, work).value;
    let numerator = multiply(&sum.scaled(1), &weight, work).value;
    divide(&numerator, &root(&pi(work), work).value, precision).exact_if(false)
}
