//! Casts and bitcasts, but for those between the widths of integer vectors. `fcvtzs` and `fcvtzu` saturate
//! and make a NaN 0, just as a cast does.

use nc_dialects::Arith::{Bitcast, Cast, FromF16, ToF16};
use nc_dialects::machine::{Class, Register};
use nc_dialects::{Scalar, Type};

use super::Selector;
use super::emit::{arranged, by_sign, half_arranged};
use super::scalars::extended;
use super::table::Lowering::Idiom;
use super::table::{Row, row, unchanged};
use crate::select::{
    Node, Query, Scalars as S, Shape, gives_integer, keeps_low_bits, operands, stays_in_class,
};

const INTEGRAL: S = S::INTEGERS.or(S::BOOL);

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[Bitcast], Shape::Both,   S::NUMBERS,  (0.0, 0.0),  Idiom(unchanged)).when(stays_in_class),
    row(&[Bitcast], Shape::Both,   S::NUMBERS,  (1.0, 3.0),  Idiom(cross)),
    row(&[Cast],    Shape::Both,   S::NUMBERS,  (0.0, 0.0),  Idiom(unchanged)).when(keeps_low_bits),
    row(&[Cast],    Shape::Scalar, INTEGRAL,    (0.2, 1.0),  Idiom(extend)).when(gives_integer),
    row(&[Cast],    Shape::Scalar, S::INTEGERS, (1.0, 5.0),  Idiom(scalar_to_float)).when(gives_float),
    row(&[Cast],    Shape::Scalar, S::FLOATS,   (1.0, 4.0),  Idiom(scalar_to_integer)).when(gives_word),
    row(&[Cast],    Shape::Both,   S::FLOATS,   (0.5, 3.0),  Idiom(resize_float)).when(gives_float),
    row(&[Cast],    Shape::Vector, S::INTEGERS, (1.0, 4.0),  Idiom(lanes_to_floats)).when(gives_float_as_wide),
    row(&[Cast],    Shape::Vector, S::INTEGERS, (1.25, 6.0), Idiom(lanes_to_floats)).when(gives_wider_float),
    row(&[Cast],    Shape::Vector, S::FLOATS,   (1.0, 4.0),  Idiom(lanes_to_integers)).when(gives_integer_as_wide),
    row(&[Cast],    Shape::Vector, S::FLOATS,   (1.5, 8.0),  Idiom(lanes_to_integers)).when(gives_integer),
    row(&[FromF16], Shape::Both,   S::INT16,    (1.0, 4.0),  Idiom(widen_halves)),
    row(&[ToF16],   Shape::Both,   S::FLOATS,   (1.0, 4.0),  Idiom(narrow_to_halves)),
];

fn gives_word(query: &Query) -> bool {
    S::WIDE.contains(query.ty.scalar)
}

fn gives_float(query: &Query) -> bool {
    S::FLOATS.contains(query.ty.scalar)
}

fn gives_integer_as_wide(query: &Query) -> bool {
    gives_integer(query) && query.ty.bytes() == query.subject().bytes()
}

fn gives_float_as_wide(query: &Query) -> bool {
    gives_float(query) && query.ty.bytes() == query.subject().bytes()
}

/// A narrower float would be rounded twice.
fn gives_wider_float(query: &Query) -> bool {
    gives_float(query) && query.ty.bytes() > query.subject().bytes()
}

/// Moves bits between a general register and a vector register.
fn cross(selector: &mut Selector, node: &Node) -> Register {
    let (value, is_long) = (selector.register(node.operands[0]), node.ty.bytes() == 8);
    let to = match (value.class, is_long) {
        (Class::General, true) => Scalar::F64,
        (Class::General, false) => Scalar::F32,
        (_, true) => Scalar::I64,
        (_, false) => Scalar::I32,
    };
    selector.op("fmov", to.into(), operands![value.view(to.bytes())])
}

fn extend(selector: &mut Selector, node: &Node) -> Register {
    extended(selector, node.operands[0], node.ty.bytes().max(4))
}

fn scalar_to_float(selector: &mut Selector, node: &Node) -> Register {
    let (from, value) =
        (selector.source.ty(node.operands[0]).scalar, extended(selector, node.operands[0], 4));
    selector.op(by_sign(from, "scvtf", "ucvtf"), node.ty, operands![value])
}

fn scalar_to_integer(selector: &mut Selector, node: &Node) -> Register {
    let value = selector.scalar(node.operands[0]);
    selector.op(by_sign(node.ty.scalar, "fcvtzs", "fcvtzu"), node.ty, operands![value])
}

fn resize_float(selector: &mut Selector, node: &Node) -> Register {
    let (to, value) = (node.ty, selector.scalar(node.operands[0]));
    let mnemonic = match (to.is_vector(), to.bytes() > selector.source.ty(node.operands[0]).bytes()) {
        (false, _) => "fcvt".into(),
        (true, true) => arranged("fcvtl", to.scalar),
        (true, false) => half_arranged("fcvtn", to.scalar),
    };
    selector.op(mnemonic, to, operands![value])
}

fn widen_halves(selector: &mut Selector, node: &Node) -> Register {
    let mut bits = selector.register(node.operands[0]);
    if !node.ty.is_vector() {
        bits = selector.op("fmov", Scalar::F32.into(), operands![bits.view(4)]);
    }
    selector.op("fcvtl.4s", node.ty, operands![bits])
}

fn narrow_to_halves(selector: &mut Selector, node: &Node) -> Register {
    let value = selector.register(node.operands[0]);
    let lanes = selector.op("fcvtn.4h", Scalar::U16.by(node.ty.lanes.max(2)), operands![value]);
    if node.ty.is_vector() { lanes } else { selector.op("fmov", Type::I32, operands![lanes.view(4)]) }
}

/// The integer types from one width up to another, without the last.
fn widths(from: Scalar, to: Scalar) -> impl DoubleEndedIterator<Item = Scalar> {
    (from.bits().ilog2()..to.bits().ilog2()).map(|power| Scalar::integer(1 << power, true))
}

fn lanes_to_floats(selector: &mut Selector, node: &Node) -> Register {
    let (from, value) = (selector.source.ty(node.operands[0]).scalar, selector.register(node.operands[0]));
    let widened = widths(from, node.ty.scalar).fold(value, |value, narrow| {
        let wide = node.ty.of(Scalar::integer(2 * narrow.bits(), true));
        selector.lanewise(by_sign(from, "sxtl", "uxtl"), wide, operands![value])
    });
    selector.lanewise(by_sign(from, "scvtf", "ucvtf"), node.ty, operands![widened])
}

fn lanes_to_integers(selector: &mut Selector, node: &Node) -> Register {
    let (to, mut value) = (node.ty.scalar, selector.register(node.operands[0]));
    let mut from: Type = selector.source.ty(node.operands[0]);
    if to.bits() > from.scalar.bits() {
        from = from.of(Scalar::F64);
        value = selector.lanewise("fcvtl", from, operands![value]);
    }
    let whole = selector.lanewise(by_sign(to, "fcvtzs", "fcvtzu"), from, operands![value]);
    widths(to, from.scalar).rev().fold(whole, |value, narrow| {
        selector.op(
            half_arranged(by_sign(to, "sqxtn", "uqxtn"), narrow),
            node.ty.of(narrow),
            operands![value],
        )
    })
}
