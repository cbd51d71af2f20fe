//! Each op on `f32` and `f64`, in the caller's environment. Of all the comparisons, only `Eq` and `Ne` are quiet
//! on every target: they raise a flag for a signalling NaN, as any op must, and none for a quiet one.

use nc_dialects::{Arith, ArithShape, Scalar, Shield};

use super::{Exception, halves};
use crate::legalise::fma::{at_any_scale, sum_to_odd};
use crate::legalise::site::{Form, Site};
use crate::legalise::term::{Case, Term};

pub fn with_flags(case: Case) -> Option<Term> {
    let (op, to, operands) = (case.op(), case.result().scalar, case.all_operands());
    let has_halves = case.site.types().any(|ty| ty.scalar.is_half());
    Some(if has_halves { halves::compute(case) } else { compute(case, op, &operands, to) })
}

/// Where flags do not matter, these ops need less.
pub fn with_rounding(case: Case) -> Option<Term> {
    let (op, to, operands) = (case.op(), case.result().scalar, case.all_operands());
    match op.shape() {
        _ if case.scalar().is_half() => with_flags(case),
        ArithShape::Compare => Some(Term::arith(op, &operands)),
        ArithShape::Convert if to.is_integer() => Some(native_or_shielded(case, op, &operands, to)),
        ArithShape::Convert | ArithShape::Same(_) | ArithShape::Select => with_flags(case),
    }
}

/// `Fma` or `Rem` on `f64`, in a kernel that flushes and rounds to nearest.
pub fn with_flushing(case: Case) -> Option<Term> {
    Some(if case.op() == Arith::Fma {
        at_any_scale(case.operands(), false)
    } else {
        remainder(case.operands())
    })
}

pub fn compute<'a>(case: Case<'a>, op: Arith, operands: &[Term<'a>], to: Scalar) -> Term<'a> {
    let a = operands[0];
    match op {
        Arith::Add | Arith::Sub | Arith::Mul | Arith::Div | Arith::Sqrt | Arith::Eq | Arith::Ne => {
            Term::arith(op, operands)
        }
        Arith::Fma if is_native(case, op, operands, to) => Term::arith(op, operands),
        Arith::Fma if to == Scalar::F32 => {
            fma_to_odd([0, 1, 2].map(|k| operands[k].cast(Scalar::F64))).cast(to)
        }
        Arith::Fma => at_any_scale([a, operands[1], operands[2]], true),
        Arith::Rem => remainder([a, operands[1]]),
        Arith::Lt | Arith::Le | Arith::Min | Arith::Max => {
            let ordered = are_numbers(a, operands[1]);
            let numbers = [a, operands[1]].map(|operand| ordered.select(operand, 1.0).pin());
            let result = Term::arith(op, &numbers);
            if op.shape() == ArithShape::Compare {
                result & ordered
            } else {
                ordered.select(result, f64::NAN)
            }
        }
        Arith::Cast if to.is_integer() => to_integer(case, a, to),
        Arith::Cast if a.scalar().is_float() || is_native(case, op, operands, to) => a.cast(to),
        Arith::Cast => positive_if_zero(a, a.cast(to)),
        // The rest are exact, so all that they can raise is what a signalling NaN does.
        _ => {
            if a.scalar().is_float() && !is_native(case, op, operands, to) {
                a.equals(a).select(a, 0.0).pin();
            }
            native_or_shielded(case, op, operands, to)
        }
    }
}

/// The expansions of a cast from an integer round only once, but their parts cancel to -0 when rounding down.
pub fn positive_if_zero<'a>(integer: Term<'a>, float: Term<'a>) -> Term<'a> {
    integer.equals(0).select(float.like(0.0), float)
}

/// For `f64` operands whose product is exact: a number that rounds to a narrower type as their `Fma` does.
pub fn fma_to_odd([a, b, c]: [Term; 3]) -> Term {
    let product = a * b;
    // This has the flags of an invalid sum, and the sign of a zero.
    let sum = (product + c).pin();
    let [odd] = Term::shielded(Shield::Nearest, &[product, c], |terms| [sum_to_odd(terms[0], terms[1])]);
    sum.equals(0.0).select(sum, odd)
}

fn remainder([a, b]: [Term; 2]) -> Term {
    Exception::Invalid.raise_if(are_numbers(a, b) & (a.abs().equals(f64::INFINITY) | b.equals(0.0)), a);
    // A product with 1 flushes a subnormal, if anything does.
    let [rest] = Term::shielded(Shield::Unflushed, &[a * 1.0, b * 1.0], |terms| [terms[0] % terms[1]]);
    rest * 1.0
}

/// Only whole numbers that fit reach the conversion, so it raises nothing by itself.
fn to_integer<'a>(case: Case<'a>, a: Term<'a>, to: Scalar) -> Term<'a> {
    let (lowest, highest) = to.integer_range();
    let is_number = a.equals(a);
    let whole = is_number.select(native_or_shielded(case, Arith::Trunc, &[a], a.scalar()), 0.0);
    let (is_low, is_high) = (whole.below(lowest as f64), whole.at_least((highest + 1) as f64));
    let fits = is_number & !is_low & !is_high;
    Exception::Invalid.raise_if(!fits, a);
    Exception::Inexact.raise_if(fits & whole.with(Arith::Ne, a), a);
    let word = if to.bits() < 32 { Scalar::I32 } else { to };
    let exact = native_or_shielded(case, Arith::Cast, &[fits.select(whole, 0.0)], word).cast(to);
    is_low.select(exact.like(lowest as i64), is_high.select(exact.like(highest as i64), exact))
}

fn are_numbers<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    a.equals(a) & b.equals(b)
}

fn is_native(case: Case, op: Arith, operands: &[Term], to: Scalar) -> bool {
    let result = Some(operands[0].ty().of(to));
    let operands = operands.iter().map(|operand| (operand.ty(), Form::Unknown)).collect();
    case.has_site(&Site { kind: op.into(), operands, result })
}

/// For an op whose result is the same in every mode.
fn native_or_shielded<'a>(case: Case<'a>, op: Arith, operands: &[Term<'a>], to: Scalar) -> Term<'a> {
    let apply = |operands: &[Term<'a>]| operands[0].emit(op, operands, Some(operands[0].ty().of(to)));
    if is_native(case, op, operands, to) {
        return apply(operands);
    }
    Term::shielded(Shield::Nearest, operands, |inner| [apply(inner)])[0]
}
