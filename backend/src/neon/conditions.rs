//! Conditions in the flags, for branches, conditional selects and `bool` values.

use nc_dialects::machine::{Class, Instruction, Mnemonic, Operand, Register};
use nc_dialects::{Arith, Kind, Type, Value, Vector};

use super::emit::by_sign;
use super::form::qualified;
use super::{Selector, scalars};
use crate::select::{Node, operands};

/// Each stands beside its opposite.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Condition {
    Equal,
    NotEqual,
    HigherOrSame,
    Lower,
    Minus,
    Plus,
    Higher,
    LowerOrSame,
    GreaterOrEqual,
    Less,
    Greater,
    LessOrEqual,
}

use Condition::{
    Equal, Greater, GreaterOrEqual, Higher, HigherOrSame, Less, LessOrEqual, Lower, LowerOrSame, Minus,
    NotEqual, Plus,
};

const CONDITIONS: [(Condition, &str); 12] = [
    (Equal, "eq"),
    (NotEqual, "ne"),
    (HigherOrSame, "hs"),
    (Lower, "lo"),
    (Minus, "mi"),
    (Plus, "pl"),
    (Higher, "hi"),
    (LowerOrSame, "ls"),
    (GreaterOrEqual, "ge"),
    (Less, "lt"),
    (Greater, "gt"),
    (LessOrEqual, "le"),
];

impl Condition {
    /// The condition of a mnemonic such as `b.le`, given its name.
    pub fn of(name: &str, mnemonic: Mnemonic) -> Option<Condition> {
        let keyword = mnemonic.as_str().strip_prefix(name)?.strip_prefix('.')?;
        CONDITIONS.iter().find(|row| row.1 == keyword).map(|row| row.0)
    }

    /// The mnemonic of this name, with this condition.
    pub fn after(self, name: &str) -> Mnemonic {
        qualified(name.into(), CONDITIONS[self as usize].1)
    }

    pub fn opposite(self) -> Condition {
        CONDITIONS[self as usize ^ 1].0
    }
}

/// Sets the flags from a `bool`, by doing its comparison again where there is one.
pub(super) fn test(selector: &mut Selector, value: Value) -> Condition {
    let inner = selector.local_operands(value, Arith::Not).map(|inner| inner[0]);
    let value = inner.unwrap_or(value);
    let condition = selector.local(value).and_then(|node| flags_of(selector, &node)).unwrap_or_else(|| {
        let truth = selector.register(value);
        selector.statement("tst", operands![truth, 1]);
        NotEqual
    });
    if inner.is_some() { condition.opposite() } else { condition }
}

/// The `bool` of an op that [`flags_of`] can do.
pub(super) fn materialise(selector: &mut Selector, node: &Node) -> Register {
    let condition = flags_of(selector, node).expect("the row is for an op that sets flags");
    on_flags(selector, condition.after("cset"), Type::BOOL, &[])
}

/// Emits an instruction that reads the flags, right after they are set.
pub(super) fn on_flags(
    selector: &mut Selector,
    mnemonic: Mnemonic,
    ty: Type,
    sources: &[Operand],
) -> Register {
    let result = selector.new_register(ty);
    let result = if result.class == Class::Vector { result.view(ty.bytes()) } else { result };
    selector.emit(Instruction::new(mnemonic, [&[Operand::Def(result)], sources].concat()).glued());
    result
}

fn flags_of(selector: &mut Selector, node: &Node) -> Option<Condition> {
    match (node.kind, node.operands) {
        (Kind::Vector(Vector::Any), &[mask]) => Some(any(selector, mask)),
        (&Kind::Arith(op @ (Arith::Eq | Arith::Ne | Arith::Lt | Arith::Le)), &[left, right]) => {
            let is_float = selector.source.ty(left).scalar.is_float();
            Some(if is_float { compare_floats } else { compare_integers }(selector, op, left, right))
        }
        _ => None,
    }
}

pub(super) fn compare_integers(selector: &mut Selector, op: Arith, left: Value, right: Value) -> Condition {
    let (ty, swap) = (selector.source.ty(left), selector.source.constant(left).is_some());
    let (left, right) = if swap { (right, left) } else { (left, right) };
    let is_test =
        matches!(op, Arith::Eq | Arith::Ne) && ty.bytes() >= 4 && selector.source.integer(right) == Some(0);
    if let Some(&[value, bits]) =
        selector.local_operands(left, Arith::And).filter(|_| is_test && selector.is_used_once(left))
    {
        let operands = [selector.register(value).into(), scalars::pattern(selector, bits)];
        selector.statement("tst", operands);
    } else {
        let left = scalars::extended(selector, left, 4);
        compare(selector, left, right);
    }
    match (op, swap) {
        (Arith::Eq, _) => Equal,
        (Arith::Ne, _) => NotEqual,
        (Arith::Lt, false) => by_sign(ty.scalar, Less, Lower),
        (Arith::Lt, true) => by_sign(ty.scalar, Greater, Higher),
        (_, false) => by_sign(ty.scalar, LessOrEqual, LowerOrSame),
        (_, true) => by_sign(ty.scalar, GreaterOrEqual, HigherOrSame),
    }
}

/// Compares an integer of at least 32 bits with a value.
pub(super) fn compare(selector: &mut Selector, left: Register, right: Value) {
    let scalar = selector.source.ty(right).scalar;
    let (mnemonic, right) = match selector.source.uniform_constant(right).map(|bits| scalar.to_integer(bits))
    {
        Some(number @ 0..4096) => ("cmp", Operand::Immediate(number as i64)),
        Some(number @ -4095..0) => ("cmn", Operand::Immediate(-number as i64)),
        _ => ("cmp", scalars::extended(selector, right, 4).into()),
    };
    selector.statement(mnemonic, [left.into(), right]);
}

/// With a NaN the flags say "less" and "higher", so an order is tested by the conditions that they fail.
fn compare_floats(selector: &mut Selector, op: Arith, left: Value, right: Value) -> Condition {
    let swap = selector.source.uniform_constant(left) == Some(0);
    let (left, right) = if swap { (right, left) } else { (left, right) };
    let left = selector.scalar(left).into();
    let right = if selector.source.uniform_constant(right) == Some(0) {
        0.into()
    } else {
        selector.scalar(right).into()
    };
    selector.statement("fcmp", [left, right]);
    match (op, swap) {
        (Arith::Eq, _) => Equal,
        (Arith::Ne, _) => NotEqual,
        (Arith::Lt, false) => Minus,
        (Arith::Lt, true) => Greater,
        (_, false) => LowerOrSame,
        (_, true) => GreaterOrEqual,
    }
}

fn any(selector: &mut Selector, mask: Value) -> Condition {
    let (ty, mut mask) = (selector.source.ty(mask), selector.register(mask));
    if ty.bytes() == 16 {
        mask = selector.op("umaxp.4s", ty, operands![mask, mask]);
    }
    let word = if ty.bytes() >= 8 { Type::I64 } else { Type::I32 };
    let bits = selector.op("fmov", word, operands![mask.view(word.bytes())]);
    let (mnemonic, number) = if ty.bytes() == 2 { ("tst", 0xffff) } else { ("cmp", 0) };
    selector.statement(mnemonic, operands![bits, number]);
    NotEqual
}
