//! The rules that keep to one type. What the builder folds is repeated only where another rule exposes it.

use nc_dialects::Scalar;

use super::casts;
use crate::egraph::{Match, Rule, rule};

pub const FLOATS: fn(Scalar) -> bool = Scalar::is_float;
pub const INTEGERS: fn(Scalar) -> bool = Scalar::is_integer;
const SIGNED: fn(Scalar) -> bool = |scalar| scalar.is_float() || scalar.is_signed();

/// Sums and products of `i64` keep their form, which the analysis of indices reads.
const DATA: fn(Scalar) -> bool = |scalar| scalar != Scalar::I64;
const INTEGER_DATA: fn(Scalar) -> bool = |scalar| scalar.is_integer() && DATA(scalar);

pub fn all() -> impl Iterator<Item = Rule> {
    [arithmetic(), signs(), extremes(), comparisons(), selects(), bits(), casts::all()].into_iter().flatten()
}

#[rustfmt::skip]
fn arithmetic() -> Vec<Rule> {
    let mut rules = vec![
        rule("add-minus-zero", "(add ?a -0)", "?a").on(DATA),
        rule("sub-zero", "(sub ?a 0)", "?a").on(DATA),
        rule("sub-from-minus-zero", "(sub -0 ?a)", "(neg ?a)").on(DATA),
        rule("mul-one", "(mul ?a 1)", "?a").on(DATA),
        rule("mul-minus-one", "(mul ?a -1)", "(neg ?a)").on(DATA),
        rule("div-power-of-two", "(div ?a ?b)", "(mul ?a (div 1 ?b))").on(FLOATS).when(has_exact_reciprocal),
        rule("fma-one", "(fma ?a 1 ?b)", "(add ?a ?b)"),
        rule("fma-minus-one", "(fma ?a -1 ?b)", "(sub ?b ?a)"),
        rule("fma-minus-zero", "(fma ?a ?b -0)", "(mul ?a ?b)"),
        rule("add-undoes-sub", "(add (sub ?a ?b) ?b)", "?a").on(INTEGER_DATA),
        rule("sub-undoes-add", "(sub (add ?a ?b) ?b)", "?a").on(INTEGER_DATA),
        rule("sub-of-own-difference", "(sub ?a (sub ?a ?b))", "?b").on(INTEGER_DATA),
        rule("sub-common-term", "(sub (add ?a ?b) (add ?a ?c))", "(sub ?b ?c)").on(INTEGER_DATA),
        rule("factor-add", "(add (mul ?a ?b) (mul ?a ?c))", "(mul ?a (add ?b ?c))").on(INTEGER_DATA),
        rule("factor-sub", "(sub (mul ?a ?b) (mul ?a ?c))", "(mul ?a (sub ?b ?c))").on(INTEGER_DATA),
    ];
    for op in ["floor", "ceil", "trunc", "round", "round_even"] {
        rules.push(rule(&format!("{op}-twice"), &format!("({op} ({op} ?a))"), &format!("({op} ?a)")));
    }
    rules
}

#[rustfmt::skip]
fn signs() -> Vec<Rule> {
    vec![
        rule("neg-twice", "(neg (neg ?a))", "?a"),
        rule("add-neg", "(add ?a (neg ?b))", "(sub ?a ?b)").on(DATA),
        rule("sub-neg", "(sub ?a (neg ?b))", "(add ?a ?b)").on(DATA),
        // With floats, the two sides of these give zeros of opposite signs.
        rule("neg-sub", "(neg (sub ?a ?b))", "(sub ?b ?a)").on(INTEGER_DATA),
        rule("sub-from-neg", "(sub (neg ?a) ?b)", "(neg (add ?a ?b))").on(INTEGER_DATA),
        rule("neg-out-of-mul", "(mul (neg ?a) ?b)", "(neg (mul ?a ?b))").on(DATA).when(|m| !m["?a"].is_invariant),
        rule("neg-out-of-dividend", "(div (neg ?a) ?b)", "(neg (div ?a ?b))").on(FLOATS),
        rule("neg-out-of-divisor", "(div ?a (neg ?b))", "(neg (div ?a ?b))").on(FLOATS),
        rule("neg-into-mul", "(neg (mul ?a ?b))", "(mul ?a (neg ?b))").on(DATA).when(|m| m["?b"].is_invariant),
        rule("neg-into-dividend", "(neg (div ?a ?b))", "(div (neg ?a) ?b)").on(FLOATS).when(|m| m["?a"].is_invariant),
        rule("neg-into-divisor", "(neg (div ?a ?b))", "(div ?a (neg ?b))").on(FLOATS).when(|m| m["?b"].is_invariant),
        rule("fma-negs", "(fma (neg ?a) (neg ?b) ?c)", "(fma ?a ?b ?c)"),
        rule("abs-unsigned", "(abs ?a)", "?a").on(|scalar| !SIGNED(scalar)),
        rule("abs-twice", "(abs (abs ?a))", "(abs ?a)"),
        rule("abs-neg", "(abs (neg ?a))", "(abs ?a)").on(SIGNED),
        rule("abs-copysign", "(abs (copysign ?a ?b))", "(abs ?a)"),
        rule("square-abs", "(mul (abs ?a) (abs ?a))", "(mul ?a ?a)").on(DATA),
        rule("copysign-self", "(copysign ?a ?a)", "?a"),
        rule("copysign-onto-neg", "(copysign (neg ?a) ?b)", "(copysign ?a ?b)"),
        rule("copysign-onto-abs", "(copysign (abs ?a) ?b)", "(copysign ?a ?b)"),
        rule("copysign-onto-copysign", "(copysign (copysign ?a ?b) ?c)", "(copysign ?a ?c)"),
        rule("copysign-from-copysign", "(copysign ?a (copysign ?b ?c))", "(copysign ?a ?c)"),
        rule("copysign-from-abs", "(copysign ?a (abs ?b))", "(abs ?a)"),
        rule("copysign-from-positive", "(copysign ?a ?b)", "(abs ?a)").when(|m| has_sign(m, false)),
        rule("copysign-from-negative", "(copysign ?a ?b)", "(neg (abs ?a))").when(|m| has_sign(m, true)),
    ]
}

#[rustfmt::skip]
fn extremes() -> Vec<Rule> {
    let mut rules = vec![
        rule("min-infinity", "(min ?a inf)", "?a").on(FLOATS),
        rule("max-minus-infinity", "(max ?a -inf)", "?a").on(FLOATS),
        rule("max-of-both-signs", "(max ?a (neg ?a))", "(abs ?a)").on(SIGNED),
    ];
    for (op, dual) in [("min", "max"), ("max", "min")] {
        let row = |name, left, right| family(&[op, dual], name, left, right);
        rules.extend([
            row("OP-self", "(OP ?a ?a)", "?a"),
            row("OP-again", "(OP (OP ?a ?b) ?b)", "(OP ?a ?b)"),
            row("OP-constants", "(OP (OP ?a ?b) ?c)", "(OP ?a (OP ?b ?c))").when(has_two_constants),
            row("OP-negs", "(OP (neg ?a) (neg ?b))", "(neg (DUAL ?a ?b))").on(FLOATS),
            // A NaN in `?b` would win.
            row("OP-absorbs", "(OP ?a (DUAL ?a ?b))", "?a").on(INTEGERS),
        ]);
    }
    rules
}

#[rustfmt::skip]
fn comparisons() -> Vec<Rule> {
    let mut rules = vec![
        rule("not-eq", "(not (eq ?a ?b))", "(ne ?a ?b)"),
        rule("not-ne", "(not (ne ?a ?b))", "(eq ?a ?b)"),
        // A NaN is neither below nor above anything.
        rule("not-lt", "(not (lt ?a ?b))", "(le ?b ?a)").when(|m| m.scalar("?a").is_integer()),
        rule("not-le", "(not (le ?a ?b))", "(lt ?b ?a)").when(|m| m.scalar("?a").is_integer()),
        rule("lt-self", "(lt ?a ?a)", "0").on(DATA),
        rule("abs-below-zero", "(lt (abs ?a) 0)", "0").on(FLOATS),
        rule("lt-or-eq", "(or (lt ?a ?b) (eq ?a ?b))", "(le ?a ?b)"),
        rule("le-and-ne", "(and (le ?a ?b) (ne ?a ?b))", "(lt ?a ?b)"),
        rule("le-both-ways", "(and (le ?a ?b) (le ?b ?a))", "(eq ?a ?b)"),
    ];
    for op in ["eq", "ne", "lt", "le"] {
        rules.push(family(&[op], "OP-negs", "(OP (neg ?a) (neg ?b))", "(OP ?b ?a)").on(FLOATS));
    }
    for op in ["eq", "ne"] {
        rules.push(family(&[op], "OP-difference", "(OP (sub ?a ?b) 0)", "(OP ?a ?b)").on(INTEGER_DATA));
        rules.push(family(&[op], "OP-xor", "(OP (xor ?a ?b) 0)", "(OP ?a ?b)").on(INTEGERS));
    }
    rules
}

#[rustfmt::skip]
fn selects() -> Vec<Rule> {
    let mut rules = vec![
        rule("select-same", "(select ?c ?a ?a)", "?a"),
        rule("select-true", "(select -1 ?a ?b)", "?a"),
        rule("select-false", "(select 0 ?a ?b)", "?b"),
        rule("select-again-if-true", "(select ?c (select ?c ?a ?b) ?d)", "(select ?c ?a ?d)"),
        rule("select-again-if-false", "(select ?c ?a (select ?c ?b ?d))", "(select ?c ?a ?d)"),
        rule("select-both", "(select ?c (select ?d ?a ?b) ?b)", "(select (and ?c ?d) ?a ?b)"),
        rule("select-either", "(select ?c ?a (select ?d ?a ?b))", "(select (or ?c ?d) ?a ?b)"),
        rule("select-negs", "(select ?c (neg ?a) (neg ?b))", "(neg (select ?c ?a ?b))"),
        // With floats, the rest would go wrong on a NaN or on zeros of opposite signs.
        rule("select-eq", "(select (eq ?a ?b) ?a ?b)", "?b").on(INTEGERS),
        rule("select-ne", "(select (ne ?a ?b) ?a ?b)", "?a").on(INTEGERS),
    ];
    for op in ["lt", "le"] {
        let row = |name, left, right| family(&[op], name, left, right).on(INTEGERS);
        rules.extend([
            row("OP-picks-min", "(select (OP ?a ?b) ?a ?b)", "(min ?a ?b)"),
            row("OP-picks-max", "(select (OP ?a ?b) ?b ?a)", "(max ?a ?b)"),
            row("OP-picks-abs", "(select (OP ?a 0) (neg ?a) ?a)", "(abs ?a)"),
            row("OP-picks-abs-reversed", "(select (OP 0 ?a) ?a (neg ?a))", "(abs ?a)"),
            row("OP-picks-distance", "(select (OP ?a ?b) (sub ?b ?a) (sub ?a ?b))", "(abs_diff ?a ?b)"),
        ]);
    }
    rules
}

#[rustfmt::skip]
fn bits() -> Vec<Rule> {
    let mut rules = vec![
        rule("not-twice", "(not (not ?a))", "?a"),
        rule("and-ones", "(and ?a -1)", "?a"),
        rule("and-zero", "(and ?a 0)", "0"),
        rule("or-zero", "(or ?a 0)", "?a"),
        rule("or-ones", "(or ?a -1)", "-1"),
        rule("xor-zero", "(xor ?a 0)", "?a"),
        rule("xor-ones", "(xor ?a -1)", "(not ?a)"),
        rule("xor-twice", "(xor (xor ?a ?b) ?b)", "?a"),
        rule("xor-nots", "(xor (not ?a) (not ?b))", "(xor ?a ?b)"),
        rule("xor-constants", "(xor (xor ?a ?b) ?c)", "(xor ?a (xor ?b ?c))").when(has_two_constants),
        rule("and-own-not", "(and ?a (not ?a))", "0"),
        rule("or-own-not", "(or ?a (not ?a))", "-1"),
    ];
    for (op, dual) in [("and", "or"), ("or", "and")] {
        let row = |name, left, right| family(&[op, dual], name, left, right);
        rules.extend([
            row("OP-again", "(OP (OP ?a ?b) ?b)", "(OP ?a ?b)"),
            row("OP-constants", "(OP (OP ?a ?b) ?c)", "(OP ?a (OP ?b ?c))").when(has_two_constants),
            row("OP-absorbs", "(OP ?a (DUAL ?a ?b))", "?a"),
            row("OP-nots", "(OP (not ?a) (not ?b))", "(not (DUAL ?a ?b))"),
            row("OP-factors", "(OP (DUAL ?a ?b) (DUAL ?a ?c))", "(DUAL ?a (OP ?b ?c))"),
        ]);
    }
    rules
}

/// One row of a family, in which `OP` and `DUAL` stand for the ops given.
pub fn family(ops: &[&str], name: &str, left: &str, right: &str) -> Rule {
    let [name, left, right] = [name, left, right].map(|text| {
        ["OP", "DUAL"].iter().zip(ops).fold(text.to_owned(), |text, (hole, op)| text.replace(hole, op))
    });
    rule(&name, &left, &right)
}

/// Whether `?b` is a power of two whose reciprocal is normal too, so that flushing to zero spares both.
fn has_exact_reciprocal(m: &Match) -> bool {
    let least = m.operand.to_float(1 << (m.operand.digits() - 1));
    m.all_lanes("?b", |bits| {
        let size = m.operand.to_float(bits).abs();
        size.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1 && (least..=least.recip()).contains(&size)
    })
}

fn has_sign(m: &Match, negative: bool) -> bool {
    m.all_lanes("?b", |bits| (bits & m.operand.sign_bit() != 0) == negative)
}

fn has_two_constants(m: &Match) -> bool {
    ["?b", "?c"].iter().all(|variable| m.all_lanes(variable, |bits| !m.operand.is_nan(bits)))
}
