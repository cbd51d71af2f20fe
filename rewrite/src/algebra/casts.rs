//! The rules that move work to a narrower type, of which a register holds more.

use nc_dialects::{Arith, Scalar};

use super::rules::{FLOATS, INTEGERS, family};
use crate::egraph::{Match, Rule, rule};

#[rustfmt::skip]
pub fn all() -> Vec<Rule> {
    let mut rules = vec![
        rule("cast-twice", "(cast (cast ?a))", "(cast ?a)").when(skips_middle),
        rule("cast-truncates", "(cast (trunc ?a))", "(cast ?a)").when(|m| m.result.is_integer()),
        rule("narrow-select", "(cast (select ?c ?a ?b))", "(select ?c (cast ?a) (cast ?b))").when(narrows),
        rule("narrow-shl", "(cast (shl ?a ?b))", "(shl (cast ?a) (cast ?b))").when(|m| truncates(m) && shifts_within(m)),
        rule("narrow-shr", "(cast (shr (cast ?a) ?b))", "(shr ?a (cast ?b))").when(|m| returns(m) && shifts_within(m)),
    ];
    // The low bits of these results depend only on the low bits of their operands.
    for op in ["add", "sub", "mul", "and", "or", "xor"] {
        rules.push(family(&[op], "narrow-OP", "(cast (OP ?a ?b))", "(OP (cast ?a) (cast ?b))").on(INTEGERS).when(truncates));
    }
    for op in ["neg", "not"] {
        rules.push(family(&[op], "narrow-OP", "(cast (OP ?a))", "(OP (cast ?a))").on(INTEGERS).when(truncates));
    }
    // A float that holds another has more than twice its digits, so rounding through it is harmless for these.
    for op in ["add", "sub", "mul", "div"] {
        let row = |name, left, right| family(&[op], name, left, right).on(FLOATS);
        rules.extend([
            row("OP-in-narrow", "(cast (OP (cast ?a) (cast ?b)))", "(OP ?a ?b)").when(|m| returns(m) && are_alike(m)),
            row("OP-constant-in-narrow", "(cast (OP (cast ?a) ?b))", "(OP ?a (cast ?b))").when(|m| returns(m) && fits(m)),
            row("constant-OP-in-narrow", "(cast (OP ?b (cast ?a)))", "(OP (cast ?b) ?a)").when(|m| returns(m) && fits(m)),
        ]);
    }
    for op in ["sqrt", "neg", "abs", "floor", "ceil", "trunc", "round", "round_even"] {
        rules.push(family(&[op], "OP-in-narrow", "(cast (OP (cast ?a)))", "(OP ?a)").on(FLOATS).when(returns));
    }
    // Widening keeps order.
    for op in ["min", "max"] {
        let row = |name, left, right| family(&[op], name, left, right);
        rules.extend([
            row("OP-before-widening", "(OP (cast ?a) (cast ?b))", "(cast (OP ?a ?b))").when(|m| widens(m) && are_alike(m)),
            row("OP-constant-before-widening", "(OP (cast ?a) ?b)", "(cast (OP ?a (cast ?b)))").when(|m| widens(m) && fits(m)),
        ]);
    }
    for op in ["eq", "ne", "lt", "le"] {
        let row = |name, left, right| family(&[op], name, left, right);
        rules.extend([
            row("OP-before-widening", "(OP (cast ?a) (cast ?b))", "(OP ?a ?b)").when(|m| widens(m) && are_alike(m)),
            row("OP-constant-before-widening", "(OP (cast ?a) ?b)", "(OP ?a (cast ?b))").when(|m| widens(m) && fits(m)),
            row("constant-OP-before-widening", "(OP ?b (cast ?a))", "(OP (cast ?b) ?a)").when(|m| widens(m) && fits(m)),
        ]);
    }
    rules
}

/// Whether every value of `narrow` is one of `wide`.
fn holds(wide: Scalar, narrow: Scalar) -> bool {
    match (wide.is_float(), narrow.is_float()) {
        (true, true) => {
            narrow.digits() <= wide.digits() && narrow.highest_exponent() <= wide.highest_exponent()
        }
        (true, false) => narrow.bits() <= wide.digits(),
        (false, true) => false,
        (false, false) => {
            let ((lowest, highest), (low, high)) = (wide.integer_range(), narrow.integer_range());
            lowest <= low && high <= highest
        }
    }
}

fn skips_middle(m: &Match) -> bool {
    let (from, by, to) = (m.scalar("?a"), m.operand, m.result);
    if from == Scalar::Bool {
        to.is_integer()
    } else if holds(by, from) {
        // From a float, a cast to an integer saturates where one from an integer wraps.
        from.is_float() == by.is_float() || to.is_float() || holds(to, from)
    } else {
        [from, by, to].into_iter().all(Scalar::is_integer) && to.bits() <= by.bits()
    }
}

fn narrows(m: &Match) -> bool {
    m.result.bits() < m.operand.bits()
}

fn truncates(m: &Match) -> bool {
    m.result.is_integer() && narrows(m)
}

/// Whether `?a` keeps its value in the outermost op's operand, a number of the same kind.
fn widens(m: &Match) -> bool {
    let narrow = m.scalar("?a");
    narrow != Scalar::Bool && narrow.is_float() == m.operand.is_float() && holds(m.operand, narrow)
}

/// Whether `?a` is widened and the result has its type again.
fn returns(m: &Match) -> bool {
    widens(m) && m.result == m.scalar("?a")
}

fn are_alike(m: &Match) -> bool {
    m.scalar("?a") == m.scalar("?b")
}

/// Whether `?b` is a constant that the type of `?a` holds.
fn fits(m: &Match) -> bool {
    let (narrow, wide) = (m.scalar("?a"), m.scalar("?b"));
    m.all_lanes("?b", |bits| {
        let narrowed = Arith::Cast.evaluate(wide, narrow, &[bits]);
        !wide.is_nan(bits) && Arith::Cast.evaluate(narrow, wide, narrowed.as_slice()) == Some(bits)
    })
}

/// Whether `?b` is a constant count below the width of the result.
fn shifts_within(m: &Match) -> bool {
    m.all_lanes("?b", |count| count < m.result.bits().into())
}
