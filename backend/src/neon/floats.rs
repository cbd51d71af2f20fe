//! Floating-point arithmetic, on scalars and vectors alike.

use nc_dialects::Arith::{
    Abs, Add, Ceil, CopySign, Div, Floor, Fma, InverseRoot8, Max, Min, Mul, Neg, Reciprocal8, Round,
    RoundEven, Sqrt, Sub, Trunc,
};
use nc_dialects::machine::{Operand, Register};
use nc_dialects::{ANY_LANE, Kind, Value, Vector};

use super::Selector;
use super::emit::whole_register;
use super::table::Lowering::{Idiom, One};
use super::table::{Row, row};
use crate::select::{Node, Scalars as S, Shape, operands};
use crate::shuffle::ops::locate;

/// `fmin` and `fmax` give a NaN if they get one, and put -0 below +0.
#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[Add],       Shape::Both,   S::FLOATS, (0.25, 2.0), One("fadd")),
    row(&[Sub],       Shape::Both,   S::FLOATS, (0.25, 2.0), One("fsub")),
    row(&[Mul],       Shape::Scalar, S::FLOATS, (0.25, 3.0), One("fmul")),
    row(&[Mul],       Shape::Vector, S::FLOATS, (0.25, 3.0), Idiom(multiply)),
    row(&[Fma],       Shape::Both,   S::FLOATS, (0.25, 4.0), Idiom(fuse)),
    row(&[Div],       Shape::Scalar, S::FLOATS, (2.0, 10.0), One("fdiv")),
    row(&[Div],       Shape::Vector, S::FLOATS, (5.0, 12.0), One("fdiv")),
    row(&[Sqrt],      Shape::Scalar, S::FLOATS, (2.0, 11.0), One("fsqrt")),
    row(&[Sqrt],      Shape::Vector, S::FLOATS, (5.0, 13.0), One("fsqrt")),
    row(&[Reciprocal8],  Shape::Both, S::FLOATS, (1.0, 4.0), One("frecpe")),
    row(&[InverseRoot8], Shape::Both, S::FLOATS, (1.0, 4.0), One("frsqrte")),
    row(&[Neg],       Shape::Both,   S::FLOATS, (0.25, 2.0), One("fneg")),
    row(&[Abs],       Shape::Both,   S::FLOATS, (0.25, 2.0), One("fabs")),
    row(&[Min],       Shape::Both,   S::FLOATS, (0.25, 2.0), One("fmin")),
    row(&[Max],       Shape::Both,   S::FLOATS, (0.25, 2.0), One("fmax")),
    row(&[CopySign],  Shape::Both,   S::FLOATS, (0.25, 2.0), Idiom(copy_sign)),
    row(&[Floor],     Shape::Both,   S::FLOATS, (1.0, 4.0),  One("frintm")),
    row(&[Ceil],      Shape::Both,   S::FLOATS, (1.0, 4.0),  One("frintp")),
    row(&[Trunc],     Shape::Both,   S::FLOATS, (1.0, 4.0),  One("frintz")),
    row(&[Round],     Shape::Both,   S::FLOATS, (1.0, 4.0),  One("frinta")),
    row(&[RoundEven], Shape::Both,   S::FLOATS, (1.0, 4.0),  One("frintn")),
];

/// The value and the lane of it that fill all of a vector, if one does.
fn element(selector: &Selector, vector: Value) -> Option<(Value, u32)> {
    let source = selector.source;
    let op = source.producer(vector)?;
    match &op.kind {
        Kind::Vector(Vector::Splat) => Some(match source.producer(op.operands[0]) {
            Some(inner) if let Kind::Vector(Vector::Extract(lane)) = inner.kind => (inner.operands[0], lane),
            _ => (op.operands[0], 0),
        }),
        Kind::Vector(Vector::Permute(indices)) => {
            let mut wanted = indices.iter().copied().filter(|&index| index != ANY_LANE);
            let first = wanted.next()?;
            let (position, lane) = locate(&source.types(&op.operands), first);
            wanted.all(|index| index == first).then(|| (op.operands[position], lane))
        }
        _ => None,
    }
}

/// The operands for a product of vectors. One that is the same in all lanes needs no broadcast.
fn factors(selector: &mut Selector, left: Value, right: Value) -> Vec<Operand> {
    let by_element = [(left, right), (right, left)]
        .into_iter()
        .find_map(|(vector, other)| Some((vector, element(selector, other)?)));
    match by_element {
        Some((vector, (source, lane))) => {
            operands![selector.register(vector), selector.register(source), i64::from(lane)].to_vec()
        }
        None => selector.sources(&[left, right]),
    }
}

fn multiply(selector: &mut Selector, node: &Node) -> Register {
    let sources = factors(selector, node.operands[0], node.operands[1]);
    selector.lanewise("fmul", node.ty, sources)
}

/// Takes in the negations of the operands, but for that of a vector's addend.
fn fuse(selector: &mut Selector, node: &Node) -> Register {
    let [(left, minus_left), (right, minus_right), (addend, minus_addend)] =
        [0, 1, 2].map(|position| selector.without_negation(node.operands[position]));
    let subtracts = minus_left != minus_right;
    if node.ty.is_vector() {
        let sources = [selector.sources(&node.operands[2..]), factors(selector, left, right)].concat();
        return selector.lanewise(if subtracts { "fmls" } else { "fmla" }, node.ty, sources);
    }
    let mnemonic =
        [if minus_addend { "fnm" } else { "fm" }, if subtracts == minus_addend { "add" } else { "sub" }];
    let sources = [left, right, addend].map(|value| selector.scalar(value).into());
    selector.op(mnemonic, node.ty, sources)
}

fn copy_sign(selector: &mut Selector, node: &Node) -> Register {
    let [magnitude, sign] = selector.registers(node.operands);
    let sign_bit = selector.uniform(whole_register(node.ty), node.ty.scalar.sign_bit());
    selector.bytewise("bit", node.ty, operands![magnitude, sign, sign_bit])
}
