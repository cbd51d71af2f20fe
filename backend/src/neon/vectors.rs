//! Arithmetic, logic and shifts on vectors of integers.

use nc_dialects::Arith::{
    Abs, AbsDiff, Add, AddPairs, AddSat, And, Average, LeadingZeros, Max, Min, Mul, MulHalves, MulHigh, Neg,
    Not, Or, Popcount, Shl, Shr, Sub, SubSat, Xor,
};
use nc_dialects::machine::Register;
use nc_dialects::{Scalar, Value};

use super::Selector;
use super::emit::{arranged, by_sign, half_arranged, whole_register};
use super::scalars::logic_name;
use super::table::Lowering::{BySign, Idiom, One};
use super::table::{Row, row, unchanged};
use crate::select::{Node, Query, Scalars as S, Shape, arith, operands};

const UP_TO_32: S = S::NARROW.or(S::INT32);
const FROM_16: S = S::INT16.or(S::WIDE);
const LOGICAL: S = S::INTEGERS.or(S::BOOL);

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[Add],          Shape::Vector, S::INTEGERS, (0.25, 2.0), One("add")),
    row(&[Sub],          Shape::Vector, S::INTEGERS, (0.25, 2.0), One("sub")),
    row(&[Neg],          Shape::Vector, S::INTEGERS, (0.25, 2.0), One("neg")),
    row(&[Abs],          Shape::Vector, S::SIGNED,   (0.25, 2.0), One("abs")),
    row(&[Abs],          Shape::Vector, S::UNSIGNED, (0.0, 0.0),  Idiom(unchanged)),
    row(&[AddSat],       Shape::Vector, S::INTEGERS, (0.25, 2.0), BySign("sqadd", "uqadd")),
    row(&[SubSat],       Shape::Vector, S::INTEGERS, (0.25, 2.0), BySign("sqsub", "uqsub")),
    row(&[Min],          Shape::Vector, UP_TO_32,    (0.25, 2.0), BySign("smin", "umin")),
    row(&[Max],          Shape::Vector, UP_TO_32,    (0.25, 2.0), BySign("smax", "umax")),
    row(&[AbsDiff],      Shape::Vector, UP_TO_32,    (0.25, 2.0), BySign("sabd", "uabd")),
    row(&[Average],      Shape::Vector, UP_TO_32,    (0.25, 2.0), BySign("srhadd", "urhadd")),
    row(&[AddPairs],     Shape::Vector, FROM_16,     (0.25, 2.0), BySign("saddlp", "uaddlp")),
    row(&[Mul],          Shape::Vector, UP_TO_32,    (0.5, 4.0),  One("mul")),
    row(&[MulHigh],      Shape::Vector, UP_TO_32,    (1.25, 6.0), Idiom(multiply_high)),
    row(&[MulHalves],    Shape::Vector, FROM_16,     (1.0, 5.0),  Idiom(multiply_halves)),
    row(&[And, Or, Xor], Shape::Vector, LOGICAL,     (0.25, 2.0), Idiom(logic)),
    row(&[Not],          Shape::Vector, LOGICAL,     (0.25, 2.0), Idiom(logic)),
    row(&[Shl, Shr],     Shape::Vector, S::INTEGERS, (0.25, 2.0), Idiom(shift)).when(has_constant_count),
    row(&[Shl, Shr],     Shape::Vector, S::INTEGERS, (0.75, 5.0), Idiom(shift)),
    row(&[LeadingZeros], Shape::Vector, UP_TO_32,    (0.25, 2.0), One("clz")),
    row(&[Popcount],     Shape::Vector, S::NARROW,   (0.4, 3.0),  Idiom(count_ones)),
    row(&[Popcount],     Shape::Vector, S::WIDE,     (0.9, 7.0),  Idiom(count_ones)),
];

fn has_constant_count(query: &Query) -> bool {
    query.constant(1).is_some()
}

fn logic(selector: &mut Selector, node: &Node) -> Register {
    let sources = selector.sources(node.operands);
    selector.bytewise(if arith(node) == Not { "mvn" } else { logic_name(node) }, node.ty, sources)
}

fn shift(selector: &mut Selector, node: &Node) -> Register {
    let (ty, value, is_left) = (node.ty, selector.register(node.operands[0]), arith(node) == Shl);
    let largest = u64::from(ty.scalar.bits() - 1);
    match selector.source.uniform_constant(node.operands[1]).map(|count| count & largest) {
        Some(0) => value,
        Some(count) => {
            let name = if is_left { "shl" } else { by_sign(ty.scalar, "sshr", "ushr") };
            selector.lanewise(name, ty, operands![value, count as i64])
        }
        None => {
            let (count, largest) = (selector.register(node.operands[1]), selector.uniform(ty, largest));
            // A shift by a register goes to the right where its count is negative.
            let count = selector.hoisted(node.operands[1], |selector| {
                let count = selector.bytewise("and", ty, operands![count, largest]);
                if is_left { count } else { selector.lanewise("neg", ty, operands![count]) }
            });
            selector.lanewise(by_sign(ty.scalar, "sshl", "ushl"), ty, operands![value, count])
        }
    }
}

fn multiply_high(selector: &mut Selector, node: &Node) -> Register {
    let (scalar, sources) = (node.ty.scalar, selector.sources(node.operands));
    let wide = whole_register(Scalar::integer(2 * scalar.bits(), true).into());
    let low = selector.lanewise(by_sign(scalar, "smull", "umull"), wide, &sources);
    let high = if node.ty.bytes() == 16 {
        selector.lanewise(by_sign(scalar, "smull2", "umull2"), wide, &sources)
    } else {
        low
    };
    selector.lanewise("uzp2", node.ty, operands![low, high])
}

fn multiply_halves(selector: &mut Selector, node: &Node) -> Register {
    let sources = [0, 1].map(|position| low_halves(selector, node.operands[position]).into());
    selector.lanewise(by_sign(node.ty.scalar, "smull", "umull"), node.ty, sources)
}

fn low_halves(selector: &mut Selector, value: Value) -> Register {
    let ty = selector.source.ty(value);
    let narrow = ty.of(Scalar::integer(ty.scalar.bits() / 2, false));
    if let Some(lanes) = selector.source.constant(value) {
        return selector.lanes(narrow, lanes);
    }
    let register = selector.register(value);
    selector.hoisted(value, |selector| {
        selector.op(half_arranged("xtn", narrow.scalar), narrow, operands![register])
    })
}

/// Counts in each byte, and then adds neighbours until the lanes are wide enough.
fn count_ones(selector: &mut Selector, node: &Node) -> Register {
    let value = selector.register(node.operands[0]);
    let counts = selector.bytewise("cnt", node.ty, operands![value]);
    let wider = [Scalar::U16, Scalar::U32, Scalar::U64]
        .into_iter()
        .filter(|wide| wide.bits() <= node.ty.scalar.bits());
    wider.fold(counts, |counts, wide| selector.op(arranged("uaddlp", wide), node.ty, operands![counts]))
}
