//! Integers and `bool` in general registers. Narrow ones compute in 32 bits, and are extended only for
//! the ops that would see their junk.

use nc_dialects::Arith::{
    Abs, Add, And, Div, Eq, Le, LeadingZeros, Lt, Max, Min, Mul, MulHigh, Ne, Neg, Not, Or, Popcount, Rem,
    Select, Shl, Shr, Sub, TrailingZeros, Xor,
};
use nc_dialects::machine::{Operand, Register};
use nc_dialects::{Arith, Scalar, Type, Value};

use super::Selector;
use super::conditions::{self, Condition, on_flags};
use super::emit::by_sign;
use super::field::{Field, View};
use super::table::Lowering::{Idiom, One};
use super::table::{Row, row, unchanged};
use crate::select::{Node, Scalars as S, Shape, arith, operands};

const LOGICAL: S = S::INTEGERS.or(S::BOOL);

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[Add, Sub],       Shape::Scalar, S::INTEGERS, (0.2, 1.0),  Idiom(add)),
    row(&[Neg],            Shape::Scalar, S::INTEGERS, (0.2, 1.0),  One("neg")),
    row(&[Not],            Shape::Scalar, S::INTEGERS, (0.2, 1.0),  One("mvn")),
    row(&[Not],            Shape::Scalar, S::BOOL,     (0.2, 1.0),  Idiom(invert)),
    row(&[And, Or, Xor],   Shape::Scalar, LOGICAL,     (0.2, 1.0),  Idiom(logic)),
    row(&[Shl, Shr],       Shape::Scalar, S::WIDE,     (0.2, 1.0),  Idiom(shift)),
    row(&[Mul],            Shape::Scalar, S::INTEGERS, (0.5, 2.0),  Idiom(multiply)),
    row(&[MulHigh],        Shape::Scalar, S::WIDE,     (0.5, 3.0),  Idiom(multiply_high)),
    row(&[Div, Rem],       Shape::Scalar, S::INTEGERS, (9.0, 12.0), Idiom(divide)),
    row(&[Abs],            Shape::Scalar, S::UNSIGNED, (0.0, 0.0),  Idiom(unchanged)),
    row(&[Abs],            Shape::Scalar, S::SIGNED,   (0.5, 2.0),  Idiom(absolute)),
    row(&[Min, Max],       Shape::Scalar, S::INTEGERS, (0.5, 2.0),  Idiom(extreme)),
    row(&[Eq, Ne, Lt, Le], Shape::Scalar, S::INTEGERS, (0.33, 1.0), Idiom(conditions::materialise)),
    row(&[Select],         Shape::Scalar, LOGICAL,     (0.33, 1.0), Idiom(select)),
    row(&[LeadingZeros],   Shape::Scalar, S::WIDE,     (0.2, 1.0),  One("clz")),
    row(&[TrailingZeros],  Shape::Scalar, S::WIDE,     (0.4, 2.0),  Idiom(trailing_zeros)),
    row(&[Popcount],       Shape::Scalar, S::WIDE,     (1.5, 11.0), Idiom(count_ones)),
];

/// A value, extended to at least `bytes`, which are 4 or 8.
pub(super) fn extended(selector: &mut Selector, value: Value, bytes: u32) -> Register {
    let from = selector.source.ty(value).scalar;
    let wide = Scalar::integer(8 * bytes, true);
    if from.bytes() >= bytes {
        return selector.register(value);
    }
    if let Some(bits) = selector.source.uniform_constant(value) {
        return selector.uniform(wide.into(), wide.wrap(from.to_integer(bits)));
    }
    selector.hoisted(value, |selector| {
        let (source, size) =
            (operands![selector.register(value)], ["b", "h", "w"][from.bytes().ilog2() as usize]);
        match (from.is_signed(), from.bytes()) {
            (true, _) => selector.op(["sxt", size], wide.into(), source),
            // Writing 32 bits clears the rest.
            (false, 4) => selector.op("mov", Type::I32, source).view(bytes),
            (false, _) => selector.op(["uxt", size], Type::I32, source).view(bytes),
        }
    })
}

/// A constant, as a signed number of its own width.
fn number(selector: &Selector, value: Value) -> Option<i64> {
    Some(selector.source.ty(value).scalar.signed().to_integer(selector.source.uniform_constant(value)?) as i64)
}

/// An immediate if the value is a constant that logic can take, and otherwise its register.
pub(super) fn pattern(selector: &mut Selector, value: Value) -> Operand {
    let view = if selector.source.ty(value).bytes() == 8 { View::X } else { View::W };
    let bits = selector.source.uniform_constant(value).map(|bits| bits as i64);
    bits.filter(|&bits| Field::Logical(view).holds(bits))
        .map_or_else(|| selector.register(value).into(), Operand::from)
}

/// The zero register if the value is 0, and otherwise its own.
pub(super) fn register_or_zero(selector: &mut Selector, value: Value) -> Operand {
    if selector.source.uniform_constant(value) == Some(0) {
        0.into()
    } else {
        selector.register(value).into()
    }
}

fn add(selector: &mut Selector, node: &Node) -> Register {
    let left = selector.register(node.operands[0]);
    add_to(selector, arith(node), left, node.operands[1])
}

/// Adds a value to a register, or subtracts it.
pub(super) fn add_to(selector: &mut Selector, op: Arith, left: Register, right: Value) -> Register {
    let (ty, number) = (selector.source.ty(right), number(selector, right));
    let name = if number.is_some_and(i64::is_negative) == (op == Sub) { "add" } else { "sub" };
    match number.map(i64::unsigned_abs) {
        Some(size @ ..0x1000) => selector.op(name, ty, operands![left, size as i64]),
        Some(size @ ..0x100_0000) if size.is_multiple_of(0x1000) => {
            selector.op([name, ".lsl"], ty, operands![left, size as i64 >> 12, 12])
        }
        _ => {
            let right = selector.register(right);
            selector.op(op.name(), ty, operands![left, right])
        }
    }
}

fn invert(selector: &mut Selector, node: &Node) -> Register {
    let truth = selector.register(node.operands[0]);
    selector.op("eor", node.ty, operands![truth, 1])
}

/// What `And`, `Or` and `Xor` are called, on scalars and vectors alike.
pub(super) fn logic_name(node: &Node) -> &'static str {
    match arith(node) {
        And => "and",
        Or => "orr",
        _ => "eor",
    }
}

fn logic(selector: &mut Selector, node: &Node) -> Register {
    let sources = [selector.register(node.operands[0]).into(), pattern(selector, node.operands[1])];
    selector.op(logic_name(node), node.ty, sources)
}

/// The instructions take a count modulo the width, as the ops do.
fn shift(selector: &mut Selector, node: &Node) -> Register {
    let (scalar, value) = (node.ty.scalar, selector.register(node.operands[0]));
    let name = if arith(node) == Shl { "lsl" } else { by_sign(scalar, "asr", "lsr") };
    let count = match number(selector, node.operands[1]) {
        Some(count) => Operand::Immediate(count & i64::from(scalar.bits() - 1)),
        None => selector.register(node.operands[1]).into(),
    };
    selector.op(name, node.ty, [value.into(), count])
}

fn multiply(selector: &mut Selector, node: &Node) -> Register {
    let left = selector.register(node.operands[0]);
    match number(selector, node.operands[1]) {
        Some(factor @ 1..) if factor.count_ones() == 1 => {
            selector.op("lsl", node.ty, operands![left, i64::from(factor.ilog2())])
        }
        Some(factor @ (3 | 5 | 9 | 17)) => {
            selector.op("add.lsl", node.ty, operands![left, left, i64::from(factor.ilog2())])
        }
        _ => {
            let right = selector.register(node.operands[1]);
            selector.op("mul", node.ty, operands![left, right])
        }
    }
}

fn multiply_high(selector: &mut Selector, node: &Node) -> Register {
    let (sign, sources) = (by_sign(node.ty.scalar, "s", "u"), selector.sources(node.operands));
    if node.ty.bytes() == 8 {
        return selector.op([sign, "mulh"], node.ty, sources);
    }
    let product = selector.op([sign, "mull"], Type::I64, sources);
    selector.op("lsr", Type::I64, operands![product, 32])
}

/// `sdiv` wraps `MIN / -1`, as the op does.
fn divide(selector: &mut Selector, node: &Node) -> Register {
    let [dividend, divisor] = [0, 1].map(|position| extended(selector, node.operands[position], 4));
    let quotient =
        selector.op(by_sign(node.ty.scalar, "sdiv", "udiv"), node.ty, operands![dividend, divisor]);
    if arith(node) == Div {
        quotient
    } else {
        selector.op("msub", node.ty, operands![quotient, divisor, dividend])
    }
}

fn absolute(selector: &mut Selector, node: &Node) -> Register {
    let value = extended(selector, node.operands[0], 4);
    selector.statement("cmp", operands![value, 0]);
    on_flags(selector, Condition::Less.after("cneg"), node.ty, &operands![value])
}

fn extreme(selector: &mut Selector, node: &Node) -> Register {
    let sources = [0, 1].map(|position| register_or_zero(selector, node.operands[position]));
    let less = conditions::compare_integers(selector, Lt, node.operands[0], node.operands[1]);
    on_flags(
        selector,
        if arith(node) == Min { less } else { less.opposite() }.after("csel"),
        node.ty,
        &sources,
    )
}

fn select(selector: &mut Selector, node: &Node) -> Register {
    let sources = [1, 2].map(|position| register_or_zero(selector, node.operands[position]));
    let condition = conditions::test(selector, node.operands[0]);
    on_flags(selector, condition.after("csel"), node.ty, &sources)
}

fn trailing_zeros(selector: &mut Selector, node: &Node) -> Register {
    let value = selector.register(node.operands[0]);
    let reversed = selector.op("rbit", node.ty, operands![value]);
    selector.op("clz", node.ty, operands![reversed])
}

/// Only vector registers can count bits. Each scalar instruction clears the rest of its register.
fn count_ones(selector: &mut Selector, node: &Node) -> Register {
    let (value, float) =
        (selector.register(node.operands[0]), if node.ty.bytes() == 8 { Scalar::F64 } else { Scalar::F32 });
    let moved = selector.op("fmov", float.into(), operands![value]);
    let counts = selector.bytewise("cnt", Scalar::U8.into(), operands![moved]);
    let total = selector.new_register(Scalar::F32.into());
    selector.statement("addv.8b", [Operand::Def(total.view(1)), counts.into()]);
    selector.op("fmov", Type::I32, operands![total.view(4)])
}
