//! Comparisons that give masks, and the selects that use them. A mask is in a mask register with
//! AVX-512, and is otherwise an integer vector.

use nc_dialects::Arith::{And, Eq, Fma, Le, Lt, Ne, Not, Or, Select};
use nc_dialects::machine::{Class, Instruction, Mnemonic, Operand, Register};
use nc_dialects::{Arith, ArithShape, Kind, Scalar, Type, Value};

use super::emit::{mask_suffix, size_suffix, suffix, whole_register};
use super::table::Lowering::{Idiom, One};
use super::table::Row;
use super::{Features as F, Selector, conditions, floats, logic};
use crate::select::{Node, Query, Scalars as S, Shape, arith, operands, row};

const ANY: S = S::NUMBERS.or(S::BOOL);
const UP_TO_32: S = S::NARROW.or(S::INT32);

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[Lt, Le],         Shape::Scalar, S::FLOATS,               F::SSE2,   (1.0, 3.0), Idiom(conditions::materialise)),
    row(&[Eq, Ne],         Shape::Scalar, S::FLOATS,               F::SSE2,   (1.5, 6.0), Idiom(scalar_equality)),
    row(&[Eq, Ne, Lt, Le], Shape::Vector, S::NUMBERS,              F::AVX512, (1.0, 3.0), Idiom(compare)),
    row(&[Eq, Ne, Lt, Le], Shape::Vector, S::FLOATS,               F::SSE2,   (0.5, 3.0), Idiom(compare)),
    row(&[Eq],             Shape::Vector, UP_TO_32,                F::SSE2,   (0.5, 1.0), Idiom(compare)),
    row(&[Lt],             Shape::Vector, S::SIGNED.and(UP_TO_32), F::SSE2,   (0.5, 1.0), Idiom(compare)),
    row(&[Ne, Lt, Le],     Shape::Vector, UP_TO_32,                F::SSE2,   (1.0, 2.0), Idiom(compare)),
    row(&[Eq, Ne, Lt, Le], Shape::Vector, S::INT64,                F::SSE4,   (1.0, 3.0), Idiom(compare)),
    row(&[Eq, Ne, Lt, Le], Shape::Vector, S::INT64,                F::SSE2,   (2.5, 5.0), Idiom(compare)),
    row(&[Select],         Shape::Scalar, S::FLOATS,               F::SSE2,   (1.0, 3.0), Idiom(select)),
    row(&[Select],         Shape::Vector, S::BOOL,                 F::AVX512, (3.0, 2.0), Idiom(select_masks)),
    row(&[Select],         Shape::Vector, S::NUMBERS,              F::AVX512, (0.5, 1.0), Idiom(select)).when(has_bool_mask),
    row(&[Select],         Shape::Vector, ANY,                     F::SSE2,   (1.0, 2.0), Idiom(select)),
];

/// Predicates of `cmpps`.
pub(super) const LESS_OR_EQUAL: i64 = 2;
pub(super) const UNORDERED: i64 = 3;
pub(super) const ORDERED: i64 = 7;

/// Turns a predicate of `cmpps` or `vpcmp` into its opposite.
const NEGATED: i64 = 4;

fn has_bool_mask(query: &Query) -> bool {
    query.operands[0].scalar == Scalar::Bool
}

/// As both `cmpps` and `vpcmp` encode it.
fn predicate(op: Arith) -> i64 {
    match op {
        Eq => 0,
        Lt => 1,
        Le => LESS_OR_EQUAL,
        _ => NEGATED,
    }
}

/// The type for the mask of a comparison of `ty`. Even a scalar's is a vector, to be in the right class.
fn mask_type(selector: &Selector, ty: Type) -> Type {
    whole_register(ty).of(if selector.has(F::AVX512) { Scalar::Bool } else { ty.scalar.signed() })
}

pub(super) fn compare_floats(
    selector: &mut Selector,
    ty: Type,
    predicate: i64,
    left: Register,
    right: Register,
) -> Register {
    selector.simd(["cmp", suffix(ty)], mask_type(selector, ty), operands![left, right, predicate])
}

fn scalar_equality(selector: &mut Selector, node: &Node) -> Register {
    let (mask, _) = mask_or_opposite(selector, node);
    let mnemonic = if selector.has(F::AVX512) { "kmovb".into() } else { selector.isa.simd("movd") };
    let bits = selector.op(mnemonic, Type::I32, operands![mask]);
    selector.op("and", Type::I32, operands![bits, 1])
}

fn compare(selector: &mut Selector, node: &Node) -> Register {
    match mask_or_opposite(selector, node) {
        (opposite, true) => logic::invert(selector, node.ty, opposite),
        (mask, false) if selector.has(F::AVX512) && node.ty.scalar != Scalar::Bool => {
            lanes_of_mask(selector, node.ty, mask)
        }
        (mask, false) => mask,
    }
}

/// All ones in the lanes that are true in a mask register.
pub(super) fn lanes_of_mask(selector: &mut Selector, ty: Type, mask: Register) -> Register {
    selector.op(["vpmovm2", size_suffix(ty.scalar.bytes())], ty, operands![mask])
}

/// The mask of a comparison, or that of its opposite, and which of the two it is.
fn mask_or_opposite(selector: &mut Selector, node: &Node) -> (Register, bool) {
    let (op, ty) = (arith(node), selector.source.ty(node.operands[0]));
    if selector.has(F::AVX512) || ty.scalar.is_float() {
        return (by_predicate(selector, node, 0, None), false);
    }
    if matches!(op, Eq | Ne) {
        let [left, right] = selector.registers(node.operands);
        return (equal(selector, ty, left, right), op == Ne);
    }
    let has_minimum = ty.scalar == Scalar::U8 || selector.has(F::SSE4) && ty.scalar.bytes() < 8;
    let (low, high) = (node.operands[0], node.operands[1]);
    if !ty.scalar.is_signed() && has_minimum {
        let [low, high] = selector.registers(&if op == Le { [low, high] } else { [high, low] });
        let least = selector.simd(["pminu", suffix(ty)], ty, operands![high, low]);
        return (equal(selector, ty, least, low), op == Lt);
    }
    let [low, high] =
        if op == Lt { [low, high] } else { [high, low] }.map(|value| as_signed(selector, value));
    (greater(selector, ty, high, low), op == Le)
}

fn by_predicate(selector: &mut Selector, node: &Node, negation: i64, within: Option<Register>) -> Register {
    let ty = selector.source.ty(node.operands[0]);
    let restrict = |compare: Instruction| match within {
        Some(within) => compare.masked(within, false),
        None => compare,
    };
    if let Some(values) = selector.tested_bits(node).filter(|_| selector.has(F::AVX512)) {
        let stem = if predicate(arith(node)) ^ negation == NEGATED { "vptestm" } else { "vptestnm" };
        let sources = selector.sources(&values);
        return selector.op_with([stem, suffix(ty)], mask_type(selector, ty), sources, restrict);
    }
    let stem = match ty.scalar {
        scalar if scalar.is_float() => "cmp",
        scalar if scalar.is_signed() => "pcmp",
        _ => "pcmpu",
    };
    let [left, right] = selector.registers(node.operands);
    let (mnemonic, mask) = (selector.isa.simd([stem, suffix(ty)]), mask_type(selector, ty));
    selector.op_with(mnemonic, mask, operands![left, right, predicate(arith(node)) ^ negation], restrict)
}

/// One comparison for the `Not` of another, or for its `And` with a mask.
pub(super) fn compare_with_logic(selector: &mut Selector, node: &Node) -> Option<Register> {
    let (position, comparison) = node.operands.iter().enumerate().rev().find_map(|(position, &value)| {
        Some((position, comparison(selector, value).filter(|_| selector.is_used_once(value))?))
    })?;
    match arith(node) {
        Not => Some(by_predicate(selector, &comparison, NEGATED, None)),
        And => {
            let within = selector.register(node.operands[1 - position]);
            Some(by_predicate(selector, &comparison, 0, Some(within)))
        }
        _ => None,
    }
}

/// One comparison for `a != a | b != b`.
pub(super) fn either_is_nan(selector: &mut Selector, node: &Node) -> Option<Register> {
    let tested = |position: usize| match *selector.local_operands(*node.operands.get(position)?, Ne)? {
        [value, same] if value == same => Some(value),
        _ => None,
    };
    let values = [tested(0)?, tested(1)?];
    let [ty, other] = values.map(|value| selector.source.ty(value));
    let is_mask = (node.ty.scalar == Scalar::Bool) == selector.has(F::AVX512);
    (arith(node) == Or && ty == other && ty.scalar.is_float() && is_mask).then(|| {
        let [left, right] = selector.registers(&values);
        compare_floats(selector, ty, UNORDERED, left, right)
    })
}

fn comparison<'f>(selector: &Selector<'f>, value: Value) -> Option<Node<'f>> {
    selector
        .local(value)
        .filter(|node| matches!(node.kind, Kind::Arith(op) if op.shape() == ArithShape::Compare))
}

/// Lanes that compare as signed numbers the way that those of `value` do as their own type.
fn as_signed(selector: &mut Selector, value: Value) -> Register {
    let ty = selector.source.ty(value);
    if ty.scalar.is_signed() {
        return selector.register(value);
    }
    if let Some(bits) = selector.source.uniform_constant(value) {
        return selector.uniform(ty, bits ^ ty.scalar.sign_bit());
    }
    let (register, sign) = (selector.register(value), selector.uniform(ty, ty.scalar.sign_bit()));
    selector.hoisted(value, |selector| selector.simd("pxor", ty, operands![register, sign]))
}

fn equal(selector: &mut Selector, ty: Type, left: Register, right: Register) -> Register {
    if ty.scalar.bytes() < 8 || selector.has(F::SSE4) {
        return selector.simd(["pcmpeq", suffix(ty)], ty, operands![left, right]);
    }
    let halves = selector.op("pcmpeqd", ty, operands![left, right]);
    let swapped = selector.op("pshufd", ty, operands![halves, 0xb1]);
    selector.op("pand", ty, operands![halves, swapped])
}

fn greater(selector: &mut Selector, ty: Type, left: Register, right: Register) -> Register {
    if ty.scalar.bytes() < 8 || selector.has(F::SSE4) {
        return selector.simd(["pcmpgt", suffix(ty)], ty, operands![left, right]);
    }
    // Where the high halves are equal, that of the difference is the borrow from the low halves.
    let borrow = selector.op("psubq", ty, operands![right, left]);
    let tied = selector.op("pcmpeqd", ty, operands![left, right]);
    let by_low = selector.op("pand", ty, operands![borrow, tied]);
    let by_high = selector.op("pcmpgtd", ty, operands![left, right]);
    let either = selector.op("por", ty, operands![by_low, by_high]);
    selector.op("pshufd", ty, operands![either, 0xf5])
}

fn select_masks(selector: &mut Selector, node: &Node) -> Register {
    let (ty, size) = (node.ty, mask_suffix(node.ty.lanes));
    let [mask, if_true, if_false] = selector.registers(node.operands);
    let chosen = selector.op(["kand", size], ty, operands![mask, if_true]);
    let others = selector.op(["kandn", size], ty, operands![mask, if_false]);
    selector.op(["kor", size], ty, operands![chosen, others])
}

fn select(selector: &mut Selector, node: &Node) -> Register {
    if let Some(extreme) = as_extreme(selector, node) {
        return extreme;
    }
    let (mask, opposite) =
        signs_for(selector, node).unwrap_or_else(|| mask_for(selector, node.ty, node.operands[0]));
    let (if_true, if_false) =
        (node.operands[1 + usize::from(opposite)], node.operands[2 - usize::from(opposite)]);
    let is_zero = |value| selector.source.uniform_constant(value) == Some(0);
    let (zero_if_true, zero_if_false) = (is_zero(if_true), is_zero(if_false));
    if mask.class == Class::Mask {
        return under_mask(selector, node.ty, mask, if_true, Some(if_false).filter(|_| !zero_if_false));
    }
    let [if_true, if_false] = selector.registers(&[if_true, if_false]);
    match (zero_if_true, zero_if_false) {
        (_, true) => bitwise(selector, "and", node.ty, mask, if_true),
        (true, _) => bitwise(selector, "andn", node.ty, mask, if_false),
        _ => blend(selector, node.ty, mask, if_true, if_false),
    }
}

/// `minps` is exactly `a < b ? a : b`, and `maxps` is `a > b ? a : b`.
fn as_extreme(selector: &mut Selector, node: &Node) -> Option<Register> {
    let compared = selector.source.operands_of(node.operands[0], Lt).filter(|_| node.ty.scalar.is_float())?;
    let stem = match node.operands[1..] {
        [a, b] if compared == [a, b] => "min",
        [a, b] if compared == [b, a] => "max",
        _ => return None,
    };
    let sources = selector.sources(&node.operands[1..]);
    Some(selector.simd([stem, suffix(node.ty)], node.ty, sources))
}

/// `blendvps` and `blendvpd` read only the signs of their mask, so a test of one bit is at most a shift.
/// The result is as that of [`mask_for`].
fn signs_for(selector: &mut Selector, node: &Node) -> Option<(Register, bool)> {
    let blends = node.ty.is_vector()
        && node.ty.scalar.is_float()
        && selector.has(F::SSE4)
        && !selector.has(F::AVX512)
        && node.operands[1..].iter().all(|&value| selector.source.uniform_constant(value) != Some(0));
    let test = comparison(selector, node.operands[0]).filter(|_| blends)?;
    let [value, bit] = selector.tested_bits(&test)?;
    let bit = selector.source.uniform_constant(bit).filter(|bits| bits.is_power_of_two())?;
    let ty = selector.source.ty(value);
    let (lanes, distance) = (selector.register(value), ty.scalar.bits() - 1 - bit.ilog2());
    let signs = selector.derived(node.operands[0], |selector, _| match distance {
        0 => lanes,
        _ => selector.simd(["psll", suffix(ty)], ty, operands![lanes, i64::from(distance)]),
    });
    Some((signs, arith(&test) == Eq))
}

/// The mask that selects lanes of `ty` by `condition`, or by its opposite, and which of the two it is.
fn mask_for(selector: &mut Selector, ty: Type, condition: Value) -> (Register, bool) {
    let compared = comparison(selector, condition).filter(|node| {
        let compared = selector.source.ty(node.operands[0]);
        if ty.is_vector() {
            selector.is_used_once(condition) && !selector.has(F::AVX512)
        } else {
            compared.scalar.is_float() && (compared.bytes() >= ty.bytes() || selector.has(F::AVX512))
        }
    });
    if let Some(node) = compared {
        return mask_or_opposite(selector, &node);
    }
    let (truth, mask) = (selector.register(condition), mask_type(selector, ty));
    if ty.is_vector() {
        return (truth, false);
    }
    let spread = selector.hoisted(condition, |selector| {
        if selector.has(F::AVX512) {
            return selector.op("kmovb", mask, operands![truth]);
        }
        let bit = selector.op("movzx", Type::I32, operands![truth.view(1)]).view(8);
        let bits = selector.op("neg", Type::I64, operands![bit]);
        selector.simd("movq", mask, operands![bits])
    });
    (spread, false)
}

/// `if_true` in the lanes of a mask register, computed under the mask if it can be, and otherwise
/// `if_false` or zero.
fn under_mask(
    selector: &mut Selector,
    ty: Type,
    mask: Register,
    if_true: Value,
    if_false: Option<Value>,
) -> Register {
    let otherwise = if_false.map(|value| selector.register(value));
    if let Some((mnemonic, values)) = maskable(selector, if_true, if_false) {
        let sources = selector.sources(&values);
        return selector.masked(mnemonic, ty, sources, mask, otherwise);
    }
    let if_true = selector.register(if_true);
    match otherwise {
        Some(if_false) if ty.is_vector() => blend(selector, ty, mask, if_true, if_false),
        _ => selector.masked(
            masked_move(ty),
            ty,
            floats::unary_sources(if_true, ty.is_vector()),
            mask,
            otherwise,
        ),
    }
}

/// The one instruction that computes `value`, and its sources, if it can merge into `otherwise`.
fn maskable(selector: &Selector, value: Value, otherwise: Option<Value>) -> Option<(Mnemonic, Vec<Value>)> {
    let node = selector.local(value).filter(|_| selector.is_used_once(value))?;
    let &Kind::Arith(op) = node.kind else { return None };
    if op == Fma {
        let (mnemonic, [addend, left, right]) = floats::fused_form(selector, &node);
        return (otherwise == Some(addend)).then(|| (mnemonic, vec![left, right]));
    }
    let One(stem) = selector.isa.arith_row(op, &selector.query(&node))?.lowering else { return None };
    Some((["v", stem, suffix(node.ty)].into(), node.operands.to_vec()))
}

/// The move that takes a write mask for lanes of this type.
pub(super) fn masked_move(ty: Type) -> Mnemonic {
    match (ty.scalar.is_float(), ty.is_vector()) {
        (true, true) => ["vmovu", suffix(ty)].into(),
        (true, false) => ["vmov", suffix(ty)].into(),
        (false, _) => ["vmovdqu", ["8", "16", "32", "64"][ty.scalar.bytes().ilog2() as usize]].into(),
    }
}

/// Whole lanes of `if_true` where the mask is true, and of `if_false` elsewhere.
pub(super) fn blend(
    selector: &mut Selector,
    ty: Type,
    mask: Register,
    if_true: Register,
    if_false: Register,
) -> Register {
    let (packed, sources) = (suffix(whole_register(ty)), operands![if_false, if_true]);
    if mask.class == Class::Mask {
        let stem = if ty.scalar.is_float() { "vblendm" } else { "vpblendm" };
        return selector.op_with([stem, packed], ty, sources, |blend| blend.masked(mask, false));
    }
    let mnemonic: Mnemonic = if ty.scalar.is_float() { ["blendv", packed].into() } else { "pblendvb".into() };
    if selector.has(F::AVX2) {
        selector.simd(mnemonic, ty, operands![if_false, if_true, mask])
    } else if selector.has(F::SSE4) {
        selector.op_with(mnemonic, ty, sources, |blend: Instruction| {
            blend.with_implicit([Operand::Use(mask.fixed(0))])
        })
    } else {
        pick_bits(selector, ty, mask, if_true, if_false)
    }
}

/// The bits of `if_set` where `bits` has ones, and of `if_clear` elsewhere.
pub(super) fn pick_bits(
    selector: &mut Selector,
    ty: Type,
    bits: Register,
    if_set: Register,
    if_clear: Register,
) -> Register {
    if selector.has(F::AVX512) {
        let [clear, set, picks] = logic::TERNARY_SOURCES;
        return logic::ternary(selector, ty, [if_clear, if_set, bits], picks & set | !picks & clear);
    }
    let chosen = bitwise(selector, "and", ty, if_set, bits);
    let others = bitwise(selector, "andn", ty, bits, if_clear);
    bitwise(selector, "or", ty, chosen, others)
}

/// Logic in the execution domain of `ty`.
pub(super) fn bitwise(
    selector: &mut Selector,
    name: &str,
    ty: Type,
    left: Register,
    right: Register,
) -> Register {
    let mnemonic = if ty.scalar.is_float() { [name, "ps"] } else { ["p", name] };
    selector.simd(mnemonic, ty, operands![left, right])
}
