//! The rules that are unsafe in general. Each names the provisions that allow it, the facts that prove it exact,
//! or both.

use nc_analysis::FloatRange;
use nc_dialects::Provision::{Finite, LooseDivision, LooseMath, Reorder};

use super::rules::{FLOATS, family};
use crate::egraph::{Match, Rule, rule};

pub fn all() -> impl Iterator<Item = Rule> {
    all_but_extremes().chain(extremes().into_iter().map(|rule| rule.on(FLOATS)))
}

pub fn all_but_extremes() -> impl Iterator<Item = Rule> {
    let on_floats = [zeros(), quotients(), signs(), powers(), functions()].into_iter().flatten();
    on_floats.map(|rule| rule.on(FLOATS)).chain(comparisons())
}

#[rustfmt::skip]
fn zeros() -> Vec<Rule> {
    const DROPPED: &str = "ignored the sign of a zero";
    vec![
        rule("add-zero", "(add ?a 0)", "?a").needs(&[Reorder], DROPPED).within(0).proved_by(|m| !m.range("?a").contains(-0.0)),
        rule("sub-minus-zero", "(sub ?a -0)", "?a").needs(&[Reorder], DROPPED).within(0).proved_by(|m| !m.range("?a").contains(-0.0)),
        rule("sub-from-zero", "(sub 0 ?a)", "(neg ?a)").needs(&[Reorder], DROPPED).within(0).proved_by(|m| !m.range("?a").contains(0.0)),
        rule("fma-zero", "(fma ?a ?b 0)", "(mul ?a ?b)").needs(&[Reorder], DROPPED).within(0),
        rule("sub-self", "(sub ?a ?a)", "0").needs(&[Finite], "took `x - x` as 0").within(0).proved_by(|m| m.range("?a").is_finite()),
        rule("mul-zero", "(mul ?a 0)", "0").needs(&[Finite, Reorder], "took `x * 0` as 0").within(0)
            .proved_by(|m| m.range("?a").is_finite() && !m.range("?a").may_be_negative()),
        rule("mul-negative-by-zero", "(mul ?a 0)", "-0").proved_by(|m| m.range("?a").is_finite() && !m.range("?a").may_be_positive()),
        rule("div-zero", "(div 0 ?a)", "0").needs(&[Finite, Reorder], "took `0 / x` as 0").within(0)
            .proved_by(|m| is_ordinary(m.range("?a")) && !m.range("?a").may_be_negative()),
    ]
}

/// None of these makes a new divisor or a new dividend, either of which could overflow where the source does not.
#[rustfmt::skip]
fn quotients() -> Vec<Rule> {
    const CANCELLED: &str = "cancelled a factor against a divisor";
    const MERGED: &str = "merged a reciprocal into its use";
    vec![
        rule("div-self", "(div ?a ?a)", "1").needs(&[Finite], "took `x / x` as 1").within(0).proved_by(|m| is_ordinary(m.range("?a"))),
        rule("div-constant", "(div ?a ?b)", "(mul ?a (div 1 ?b))")
            .needs(&[LooseDivision], "multiplied by the reciprocal of a constant").within(2).when(has_safe_reciprocal),
        rule("div-undoes-mul", "(div (mul ?a ?b) ?b)", "?a").needs(&[Finite, Reorder], CANCELLED),
        rule("mul-undoes-div", "(mul (div ?a ?b) ?b)", "?a").needs(&[Finite, Reorder], CANCELLED),
        rule("div-by-own-root", "(div ?a (sqrt ?a))", "(sqrt ?a)").needs(&[Finite, Reorder], CANCELLED).within(2),
        rule("mul-by-reciprocal", "(mul ?a (div 1 ?b))", "(div ?a ?b)").needs(&[LooseDivision, Reorder], MERGED),
        rule("div-by-reciprocal", "(div ?a (div 1 ?b))", "(mul ?a ?b)").needs(&[LooseDivision, Reorder], MERGED),
        rule("root-squared", "(mul (sqrt ?a) (sqrt ?a))", "?a").needs(&[Finite, Reorder], "took `sqrt(x) * sqrt(x)` as `x`").within(2),
        rule("root-of-square", "(sqrt (mul ?a ?a))", "(abs ?a)").needs(&[Reorder], "took `sqrt(x * x)` as `abs(x)`").proved_by(has_normal_square),
    ]
}

#[rustfmt::skip]
fn signs() -> Vec<Rule> {
    vec![
        rule("abs-positive", "(abs ?a)", "?a").proved_by(|m| !m.range("?a").may_be_negative()),
        rule("abs-negative", "(abs ?a)", "(neg ?a)").proved_by(|m| !m.range("?a").may_be_positive()),
        rule("sign-positive", "(copysign ?a ?b)", "(abs ?a)").proved_by(|m| !m.range("?b").may_be_nan() && !m.range("?b").may_be_negative()),
        rule("sign-negative", "(copysign ?a ?b)", "(neg (abs ?a))").proved_by(|m| !m.range("?b").may_be_nan() && !m.range("?b").may_be_positive()),
    ]
}

/// A select gives `?b` if either is a NaN or both are zero. It would hide a reduction from the vectoriser.
#[rustfmt::skip]
pub fn extremes() -> Vec<Rule> {
    const SELECTED: &str = "took `min` or `max` by one comparison";
    vec![
        rule("min-known", "(min ?a ?b)", "?a").proved_by(|m| is_below(m.range("?a"), m.range("?b")) && !m.range("?b").may_be_nan()),
        rule("max-known", "(max ?a ?b)", "?a").proved_by(|m| is_below(m.range("?b"), m.range("?a")) && !m.range("?b").may_be_nan()),
        rule("min-by-select", "(min ?a ?b)", "(select (lt ?a ?b) ?a ?b)").needs(&[Finite, Reorder], SELECTED).within(0)
            .proved_by(|m| may_select(m, -0.0)).when(|m| !m.may_be_reduction()),
        rule("max-by-select", "(max ?a ?b)", "(select (lt ?b ?a) ?a ?b)").needs(&[Finite, Reorder], SELECTED).within(0)
            .proved_by(|m| may_select(m, 0.0)).when(|m| !m.may_be_reduction()),
    ]
}

/// No model allows these, as programs test for NaN in this way.
#[rustfmt::skip]
fn comparisons() -> Vec<Rule> {
    let are_ordered = |m: &Match| ["?a", "?b"].iter().all(|side| m.scalar(side).is_float() && !m.range(side).may_be_nan());
    vec![
        rule("not-lt-ordered", "(not (lt ?a ?b))", "(le ?b ?a)").proved_by(are_ordered),
        rule("not-le-ordered", "(not (le ?a ?b))", "(lt ?b ?a)").proved_by(are_ordered),
    ]
}

/// Unlike a square root, `pow(x, 0.5)` is +0 at -0 and infinite at minus infinity.
#[rustfmt::skip]
fn powers() -> Vec<Rule> {
    const ROOT: &str = "(sqrt (select (eq ?a -inf) inf ?a))";
    let forms = [
        ("0", "1"),
        ("1", "?a"),
        ("2", "(mul ?a ?a)"),
        ("3", "(mul (mul ?a ?a) ?a)"),
        ("4", "(mul (mul ?a ?a) (mul ?a ?a))"),
        ("-1", "(div 1 ?a)"),
        ("-2", "(mul (div 1 ?a) (div 1 ?a))"),
        ("0.5", "(abs ROOT)"),
        ("1.5", "(abs (mul ?a ROOT))"),
        ("2.5", "(abs (mul (mul ?a ?a) ROOT))"),
        ("-0.5", "(abs (div 1 ROOT))"),
        ("-1.5", "(abs (div (div 1 ROOT) ?a))"),
        ("0.25", "(abs (sqrt ROOT))"),
    ];
    let row = |(power, form): (&str, &str)| {
        rule(&format!("pow-{power}"), &format!("(pow ?a {power})"), &form.replace("ROOT", ROOT))
            .needs(&[LooseMath], "computed a small power without `pow`").within(3)
    };
    forms.into_iter().map(row).collect()
}

/// Only identities that do not magnify a rounding error, as `exp(a + b)` for `exp(a) * exp(b)` would.
#[rustfmt::skip]
fn functions() -> Vec<Rule> {
    const INVERSE: &str = "cancelled a function against its inverse";
    const SYMMETRY: &str = "used the symmetry of a function";
    let mut rules = vec![
        rule("pow-of-two", "(pow 2 ?a)", "(exp2 ?a)").needs(&[LooseMath], "took `pow(2, x)` as `exp2(x)`").within(1),
        rule("tangent", "(div (sin ?a) (cos ?a))", "(tan ?a)").needs(&[Reorder, LooseMath], "took `sin(x) / cos(x)` as `tan(x)`").within(3),
    ];
    for pair in [["exp", "log"], ["exp2", "log2"]] {
        let row = |name, left, right| family(&pair, name, left, right);
        rules.extend([
            row("DUAL-of-OP", "(DUAL (OP ?a))", "?a").needs(&[Reorder, LooseMath], INVERSE),
            row("OP-of-DUAL", "(OP (DUAL ?a))", "?a").needs(&[Finite, Reorder, LooseMath], INVERSE),
            row("OP-reciprocal", "(div 1 (OP ?a))", "(OP (neg ?a))").needs(&[Reorder, LooseMath], "took `1 / exp(x)` as `exp(-x)`"),
        ]);
    }
    for pair in ["cos", "cosh"].into_iter().flat_map(|even| [[even, "neg"], [even, "abs"]]) {
        rules.push(family(&pair, "OP-DUAL", "(OP (DUAL ?a))", "(OP ?a)").needs(&[LooseMath], SYMMETRY).within(1));
    }
    for odd in ["sin", "tan", "asin", "atan", "sinh", "tanh"] {
        rules.push(family(&[odd], "OP-neg", "(OP (neg ?a))", "(neg (OP ?a))").needs(&[LooseMath], SYMMETRY).within(1));
    }
    rules
}

/// Whether it is finite and not zero.
fn is_ordinary(range: FloatRange) -> bool {
    range.is_finite() && !range.may_be_zero()
}

/// Whether no number of the first is above one of the second, with -0 below +0.
fn is_below(first: FloatRange, second: FloatRange) -> bool {
    first.bounds().zip(second.bounds()).is_some_and(|((_, high), (low, _))| high.total_cmp(&low).is_le())
}

/// Whether `?b` is right wherever the comparison fails, though `zero` should win against its opposite.
fn may_select(m: &Match, zero: f64) -> bool {
    !(m.range("?a").may_be_nan() || m.range("?a").contains(zero) && m.range("?b").contains(-zero))
}

fn has_normal_square(m: &Match) -> bool {
    let is_normal = |size: f64| m.operand.is_normal(m.operand.round(size * size));
    m.range("?a")
        .finite()
        .without_zero()
        .magnitudes()
        .is_some_and(|(least, most)| is_normal(least) && is_normal(most))
}

/// Whether `?b` is a constant with a normal reciprocal, and no finite quotient overflows as a product with that.
/// Only one can: that of the dividend whose digits are those of the float just below `?b`.
fn has_safe_reciprocal(m: &Match) -> bool {
    let ty = m.operand;
    m.all_lanes("?b", |bits| {
        let reciprocal = ty.round(ty.to_float(bits).recip());
        let below_one = || ty.to_float(ty.round(ty.to_float(bits - 1) * ty.to_float(reciprocal))) < 1.0;
        ty.is_normal(bits) && ty.is_normal(reciprocal) && (ty.to_float(bits).abs() >= 1.0 || below_one())
    })
}
