//! Comparisons of integers, and selects between masks.

use nc_dialects::{Arith, Scalar};

use super::integer::saturating_operands;
use super::term::{Case, Term, require};

/// The negation of another comparison. An order of floats has none, because of NaN.
pub fn opposite(case: Case) -> Option<Term> {
    let [a, b] = case.operands();
    let (other, is_basic) = match case.op() {
        Arith::Ne => (Arith::Eq, true),
        Arith::Eq => (Arith::Ne, false),
        Arith::Le if !a.scalar().is_float() => (Arith::Lt, true),
        Arith::Lt if !a.scalar().is_float() => (Arith::Le, false),
        _ => return None,
    };
    require(is_basic || case.has(other, a.scalar()))?;
    Some(!b.with(other, a))
}

/// `a <= 5` is `a < 6`.
pub fn next_constant(case: Case) -> Option<Term> {
    let [a, b] = case.integers().filter(|_| case.op() == Arith::Le)?;
    let (lowest, highest) = a.scalar().integer_range();
    let differs_from =
        |term: Term, limit| term.uniform().is_some_and(|bits| a.scalar().to_integer(bits) != limit);
    if differs_from(b, highest) {
        return Some(a.below(b + 1));
    }
    differs_from(a, lowest).then(|| (a - 1).below(b))
}

pub fn by_minimum(case: Case) -> Option<Term> {
    let operands = case.integers().filter(|_| case.has(Arith::Min, case.scalar()))?;
    Some(order(case, operands, |a, b| a.min(b).equals(a)))
}

pub fn by_saturation(case: Case) -> Option<Term> {
    Some(order(case, saturating_operands(case)?, |a, b| a.with(Arith::SubSat, b).equals(0)))
}

/// `Le` or `Lt`, given a way to do `Le`.
fn order<'a>(case: Case, [a, b]: [Term<'a>; 2], at_most: fn(Term<'a>, Term<'a>) -> Term<'a>) -> Term<'a> {
    if case.op() == Arith::Le { at_most(a, b) } else { !at_most(b, a) }
}

pub fn equal_halves(case: Case) -> Option<Term> {
    let [a, b] = wide_lanes(case)?;
    let [low, high] = (a ^ b).halves(Scalar::I32);
    Some((low | high).with(case.op(), 0))
}

/// The top bit of the difference decides, unless the operands' own top bits differ.
pub fn by_borrow(case: Case) -> Option<Term> {
    let [a, b] = wide_lanes(case).filter(|_| case.op() == Arith::Lt)?;
    let (difference, decider) = (a - b, if a.scalar().is_signed() { a } else { b });
    let [_, high] = (difference ^ ((a ^ b) & (difference ^ decider))).halves(Scalar::I32);
    Some(high.below(0))
}

fn wide_lanes(case: Case) -> Option<[Term; 2]> {
    case.integers().filter(|_| case.ty().is_vector() && case.scalar().bits() == 64)
}

pub fn select_bools(case: Case) -> Option<Term> {
    let [condition, a, b] = case.operands();
    (a.scalar() == Scalar::Bool).then(|| (condition & a) | (!condition & b))
}
