//! Bitwise logic on vectors and on mask registers.

use nc_dialects::Arith::{And, Not, Or, Xor};
use nc_dialects::machine::Register;
use nc_dialects::{Arith, Kind, Scalar, Type, Value};

use super::emit::{mask_suffix, whole_register};
use super::table::Lowering::Idiom;
use super::table::Row;
use super::{Features as F, Selector, masks};
use crate::select::{Node, Scalars as S, Shape, arith, operands, row};

/// Without mask registers, a vector of `bool` will be one of integers by the time that it is selected.
#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[And, Or, Xor, Not], Shape::Vector, S::BOOL,                 F::AVX512, (1.0, 1.0),  Idiom(on_masks)),
    row(&[And, Or, Xor, Not], Shape::Vector, S::INTEGERS.or(S::BOOL), F::SSE2,   (0.33, 1.0), Idiom(on_vectors)),
];

/// The truth tables of the three sources of `vpternlog`.
pub(super) const TERNARY_SOURCES: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// The most ops that one `vpternlog` takes the place of.
const LARGEST_TREE: usize = 8;

/// `vpternlog`, in the lane size that lets a constant of this type be broadcast.
pub(super) fn ternary(selector: &mut Selector, ty: Type, [a, b, c]: [Register; 3], table: u8) -> Register {
    let mnemonic = if ty.scalar.bytes() == 8 { "vpternlogq" } else { "vpternlogd" };
    selector.op(mnemonic, ty, operands![a, b, c, i64::from(table)])
}

pub(super) fn invert(selector: &mut Selector, ty: Type, value: Register) -> Register {
    let ones = selector.uniform(whole_register(ty), ty.scalar.all_ones());
    selector.simd("pxor", ty, operands![value, ones])
}

fn on_vectors(selector: &mut Selector, node: &Node) -> Register {
    if let Some(result) = masks::either_is_nan(selector, node) {
        return result;
    }
    if selector.has(F::AVX512)
        && let Some(result) = as_ternary(selector, node)
    {
        return result;
    }
    if arith(node) == Not {
        let value = selector.register(node.operands[0]);
        return invert(selector, node.ty, value);
    }
    let (name, values) = with_and_not(selector, node);
    let sources = selector.sources(&values);
    selector.simd(["p", name], node.ty, sources)
}

fn on_masks(selector: &mut Selector, node: &Node) -> Register {
    if let Some(result) =
        masks::either_is_nan(selector, node).or_else(|| masks::compare_with_logic(selector, node))
    {
        return result;
    }
    let (name, values) = with_and_not(selector, node);
    let sources = selector.sources(&values);
    selector.op(["k", name, mask_suffix(node.ty.lanes)], node.ty, sources)
}

/// The name and operands of the op, or of an `andn` that does an operand's `Not` too.
fn with_and_not(selector: &Selector, node: &Node) -> (&'static str, Vec<Value>) {
    let inverted = |position: usize| {
        let inner = selector.local_operands(node.operands[position], Not)?[0];
        Some(("andn", vec![inner, node.operands[1 - position]]))
    };
    let fused = (arith(node) == And).then(|| inverted(0).or_else(|| inverted(1))).flatten();
    fused.unwrap_or_else(|| (arith(node).name(), node.operands.to_vec()))
}

/// One instruction for a tree of two or more ops with at most three leaves.
fn as_ternary(selector: &mut Selector, node: &Node) -> Option<Register> {
    let mut leaves = node.operands.to_vec();
    leaves.dedup();
    let mut taken = 1;
    while taken < LARGEST_TREE {
        let Some(wider) = leaves.iter().find_map(|&leaf| expanded(selector, &leaves, leaf)) else { break };
        (leaves, taken) = (wider, taken + 1);
    }
    if taken == 1 {
        return None;
    }
    let table = truth_table(selector, arith(node), node.operands, &leaves);
    leaves.resize(3, leaves[0]);
    let sources = selector.registers(&leaves);
    Some(ternary(selector, node.ty, sources, table))
}

/// The leaves with one replaced by its own operands, if it is logic that nothing else needs.
fn expanded(selector: &Selector, leaves: &[Value], leaf: Value) -> Option<Vec<Value>> {
    let inner =
        selector.local(leaf).filter(|inner| matches!(inner.kind, Kind::Arith(And | Or | Xor | Not)))?;
    let mut wider: Vec<Value> =
        leaves.iter().chain(inner.operands).copied().filter(|&value| value != leaf).collect();
    wider.sort_unstable();
    wider.dedup();
    (selector.is_used_once(leaf) && wider.len() <= 3).then_some(wider)
}

fn truth_table(selector: &Selector, op: Arith, operands: &[Value], leaves: &[Value]) -> u8 {
    let table_of = |value: &Value| match leaves.iter().position(|leaf| leaf == value) {
        Some(position) => TERNARY_SOURCES[position].into(),
        None => {
            let inner = selector.local(*value).expect("it was expanded");
            truth_table(selector, arith(&inner), inner.operands, leaves).into()
        }
    };
    let tables: Vec<u64> = operands.iter().map(table_of).collect();
    op.evaluate(Scalar::U8, Scalar::U8, &tables).expect("logic is defined on bytes") as u8
}
