//! `a * b + c`, rounded once, from ordinary sums and products.
//!
//! Both types rely on *rounding to odd*: an inexact sum takes whichever neighbour has its last bit set.
//! That bit stands for all that was lost, so rounding again to fewer digits gives what one rounding would.

use nc_dialects::{Arith, Scalar, two_to};

use super::float::{FRACTION_BITS, FRACTION_MASK, normaliser};
use super::term::{Case, Term, require};

/// An `f64` holds the whole product of two `f32`.
pub fn single(case: Case) -> Option<Term> {
    require(case.scalar() == Scalar::F32)?;
    let [a, b, c] = case.operands().map(|term| term.cast(Scalar::F64));
    Some(sum_to_odd(a * b, c).cast(Scalar::F32))
}

pub fn double(case: Case) -> Option<Term> {
    require(case.scalar() == Scalar::F64)?;
    let [a, b, c] = case.operands();
    let (head, tail) = unrounded(a, b, c);
    // Adding a tail of +0 would spoil a head of -0.
    let result = head - (tail.like(0.0) - tail);
    let no_underflow = (a * b).abs().above(two_to(-900)) | a.equals(0.0) | b.equals(0.0);
    let is_right = no_underflow & result.abs().below(f64::INFINITY);
    let [result] = (!is_right).any().branch(|is_rare| [if is_rare { at_any_scale(a, b, c) } else { result }]);
    Some(result)
}

/// Two numbers whose sum rounds as `a * b + c` does, unless something overflows or the product underflows.
fn unrounded<'a>(a: Term<'a>, b: Term<'a>, c: Term<'a>) -> (Term<'a>, Term<'a>) {
    let [(a_high, a_low), (b_high, b_low)] = [a, b].map(|term| {
        let spread = term * (two_to(27) + 1.0);
        let high = spread - (spread - term);
        (high, term - high)
    });
    let product = a * b;
    add_to_pair(c, product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low)
}

/// Two numbers whose sum rounds as `addend + high + low` does, where `low` is the error of `high`.
fn add_to_pair<'a>(addend: Term<'a>, high: Term<'a>, low: Term<'a>) -> (Term<'a>, Term<'a>) {
    let (sum, error) = two_sum(addend, high);
    (sum, sum_to_odd(error, low))
}

/// The rounded sum, and exactly what it lacks.
fn two_sum<'a>(a: Term<'a>, b: Term<'a>) -> (Term<'a>, Term<'a>) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

pub fn sum_to_odd<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let (sum, error) = two_sum(a, b);
    let toward_zero = sum.unsigned() - ((sum.unsigned() ^ error.unsigned()) >> (a.width() - 1));
    // The error of an infinite sum is NaN, which fails this test.
    error.abs().above(0.0).select((toward_zero | 1).bitcast(a.scalar()), sum)
}

/// Right for all operands: it scales the factors to near 1 and the addend to match, and then scales back.
fn at_any_scale<'a>(a: Term<'a>, b: Term<'a>, c: Term<'a>) -> Term<'a> {
    let [(a_digits, a_exponent), (b_digits, b_exponent), (c_digits, c_exponent)] = [a, b, c].map(take_apart);
    let exponent = a_exponent + b_exponent;
    let lead = c_exponent - exponent;
    // All that matters of an addend far below the product is its sign.
    let (head, tail) = unrounded(a_digits, b_digits, c_digits * power_of_two(lead.max(-200.0)));
    let (rounded, error) = two_sum(head, tail);

    // A subnormal result has fewer digits. Adding the least normal number rounds at the right place.
    let exponent = exponent.max(-1300.0).min(1300.0);
    let least_normal = power_of_two((exponent.like(-1022.0) - exponent).max(-1022.0));
    let offset = rounded.abs().below(least_normal).select(least_normal.with(Arith::CopySign, rounded), 0.0);
    let (head, tail) = add_to_pair(offset, rounded, error);
    let digits = (head + tail - offset).with(Arith::CopySign, rounded);
    let first_step = exponent.max(-650.0).min(650.0);
    let scaled = digits * power_of_two(first_step) * power_of_two(exponent - first_step);

    let is_finite = |term: Term<'a>| term.abs().below(f64::INFINITY);
    let factors_are_ordinary = is_finite(a) & is_finite(b) & a.abs().above(0.0) & b.abs().above(0.0);
    let general = (is_finite(c) & lead.at_most(110.0)).select(scaled, c);
    factors_are_ordinary.select(c.equals(0.0).select(a * b, general), a * b + c)
}

/// Signed digits from 1 to 2, and an exponent. The exponent is a float, which all vectors can compare.
fn take_apart(float: Term) -> (Term, Term) {
    let scale = normaliser(float.abs());
    let bits = (float * scale).unsigned();
    let digits = (bits & (i64::MIN | FRACTION_MASK)) | float.like(1.0).unsigned();
    let [exponent, added] = [bits & i64::MAX, scale.unsigned()]
        .map(|bits| ((bits >> FRACTION_BITS) | float.like(two_to(52)).unsigned()).bitcast(Scalar::F64));
    (digits.bitcast(Scalar::F64), exponent - added)
}

fn power_of_two(exponent: Term) -> Term {
    ((exponent + (two_to(52) + 1023.0)).unsigned() << FRACTION_BITS).bitcast(Scalar::F64)
}
