//! `a * b + c`, rounded once, from ordinary sums and products.
//!
//! Both types rely on *rounding to odd*: an inexact sum takes whichever neighbour has its last bit set.
//! That bit stands for all that was lost, so rounding again to fewer digits gives what one rounding would.

use nc_dialects::{Arith, Scalar, Shield, two_to};

use super::environment::Exception;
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
    let [result] =
        (!is_right).any().branch(|is_rare| [if is_rare { at_any_scale([a, b, c], false) } else { result }]);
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
/// If `is_strict`, it is right in every rounding mode too, and raises the flags that x86's instruction would.
pub fn at_any_scale<'a>([a, b, c]: [Term<'a>; 3], is_strict: bool) -> Term<'a> {
    let is_finite = |term: Term<'a>| term.equals(term) & term.abs().with(Arith::Ne, f64::INFINITY);
    let factors_are_ordinary = is_finite(a) & is_finite(b) & a.with(Arith::Ne, 0.0) & b.with(Arith::Ne, 0.0);
    let is_ordinary = factors_are_ordinary & is_finite(c);
    let one = a.like(1.0);
    let exact_product = factors_are_ordinary.select(one, a) * factors_are_ordinary.select(one, b);
    let special = exact_product + is_ordinary.select(one, c);

    let operands = [a, b, c].map(|term| is_ordinary.select(term, one));
    let [head, tail, offset, rounded, error, least_normal, first_factor, second_factor, lost] = if is_strict {
        Term::shielded(Shield::Nearest, &operands, scaled_parts)
    } else {
        scaled_parts(&operands)
    };
    let digits = head + tail - offset;
    let digits = rounded.equals(0.0).select(digits, digits.with(Arith::CopySign, rounded));
    let is_tiny = (rounded + error).abs().below(least_normal);
    let digits = if a.flushes() { is_tiny.select(digits * 0.0, digits) } else { digits };
    if is_strict {
        Exception::Underflow.raise_if(is_tiny & lost.with(Arith::Ne, 0.0), a);
    }
    is_ordinary.select(digits * first_factor * second_factor, special)
}

/// All of [`at_any_scale`] that needs rounding to nearest, for finite operands whose product is not zero.
fn scaled_parts<'a>(operands: &[Term<'a>]) -> [Term<'a>; 9] {
    let [(a, a_exponent), (b, b_exponent), (c, c_exponent)] = [0, 1, 2].map(|k| take_apart(operands[k]));
    let has_addend = operands[2].with(Arith::Ne, 0.0);
    // All that matters of a term far below the other is its sign.
    let exponent = (a_exponent + b_exponent).max(has_addend.select(c_exponent - 110.0, f64::NEG_INFINITY));
    let addend = has_addend.select(c * power_of_two((c_exponent - exponent).max(-200.0)), 0.0);
    let (head, tail) = unrounded(a, b, addend);
    let (rounded, error) = two_sum(head, tail);

    // A subnormal result has fewer digits. Adding the least normal number rounds at the right place.
    let exponent = exponent.max(-1300.0).min(1300.0);
    let least_normal = power_of_two((exponent.like(-1022.0) - exponent).max(-1022.0));
    let offset = rounded.abs().below(least_normal).select(least_normal.with(Arith::CopySign, rounded), 0.0);
    let (head, tail) = add_to_pair(offset, rounded, error);
    let first_step = exponent.max(-650.0).min(650.0);
    let [first_factor, second_factor] = [first_step, exponent - first_step].map(power_of_two);
    [head, tail, offset, rounded, error, least_normal, first_factor, second_factor, two_sum(head, tail).1]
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
