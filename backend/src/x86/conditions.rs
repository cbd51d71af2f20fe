//! Conditions in the flags, for branches, conditional moves and `bool` values.

use nc_dialects::machine::{Instruction, Mnemonic, Operand, Register};
use nc_dialects::{Arith, Kind, Type, Value, Vector};

use super::emit::{mask_suffix, suffix};
use super::{Features, Selector, scalars};
use crate::select::{Node, operands};

/// In the order of their encodings, where each stands beside its opposite.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Condition {
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

use Condition::{
    Above, AboveOrEqual, Below, BelowOrEqual, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NoParity,
    NoSign, NotEqual, Parity, Sign,
};

/// Each condition, how mnemonics spell it, and the one that holds when the operands swap.
pub(super) const CONDITIONS: [(Condition, &str, Condition); 14] = [
    (Below, "b", Above),
    (AboveOrEqual, "ae", BelowOrEqual),
    (Equal, "e", Equal),
    (NotEqual, "ne", NotEqual),
    (BelowOrEqual, "be", AboveOrEqual),
    (Above, "a", Below),
    (Sign, "s", Sign),
    (NoSign, "ns", NoSign),
    (Parity, "p", Parity),
    (NoParity, "np", NoParity),
    (Less, "l", Greater),
    (GreaterOrEqual, "ge", LessOrEqual),
    (LessOrEqual, "le", GreaterOrEqual),
    (Greater, "g", Less),
];

impl Condition {
    /// The condition of a mnemonic such as `jle` or `cmovle`, given how it starts.
    pub fn of(stem: &str, mnemonic: Mnemonic) -> Option<Condition> {
        let suffix = mnemonic.as_str().strip_prefix(stem)?;
        CONDITIONS.iter().find(|row| row.1 == suffix).map(|row| row.0)
    }

    /// The low four bits of the opcode. The two codes before these are for overflow.
    pub fn code(self) -> u8 {
        self as u8 + 2
    }

    pub fn suffix(self) -> &'static str {
        CONDITIONS[self as usize].1
    }

    pub fn opposite(self) -> Condition {
        CONDITIONS[self as usize ^ 1].0
    }

    fn swapped(self) -> Condition {
        CONDITIONS[self as usize].2
    }

    pub fn jump(self) -> Mnemonic {
        ["j", self.suffix()].into()
    }
}

/// Sets the flags from a `bool`, by doing its comparison again where that is one instruction.
pub(super) fn test(selector: &mut Selector, value: Value) -> Condition {
    let (value, inverted) =
        selector.local_operands(value, Arith::Not).map_or((value, false), |inner| (inner[0], true));
    let condition = selector.local(value).and_then(|node| flags_of(selector, &node)).unwrap_or_else(|| {
        let byte = selector.register(value).view(1);
        selector.statement("test", operands![byte, byte]);
        NotEqual
    });
    if inverted { condition.opposite() } else { condition }
}

/// The `bool` of an op that [`flags_of`] can do.
pub(super) fn materialise(selector: &mut Selector, node: &Node) -> Register {
    // Writing a byte would otherwise wait for whatever wrote the register last.
    let zero = selector.fresh_zero(Type::I32);
    let condition = flags_of(selector, node).expect("the row is for an op that sets flags");
    let result = selector.new_register(Type::BOOL);
    let byte = Operand::Tied { input: zero.view(1), output: result.view(1) };
    selector.emit(Instruction::new(["set", condition.suffix()], [byte]).glued());
    result
}

/// Right after the flags are set: `if_true` if the condition holds.
pub(super) fn move_if(
    selector: &mut Selector,
    condition: Condition,
    ty: Type,
    if_true: Register,
    if_false: Register,
) -> Register {
    selector.op_with(["cmov", condition.suffix()], ty, operands![if_false, if_true], Instruction::glued)
}

fn flags_of(selector: &mut Selector, node: &Node) -> Option<Condition> {
    match (node.kind, node.operands) {
        (Kind::Vector(Vector::Any), &[mask]) => Some(any(selector, mask)),
        (&Kind::Arith(op @ (Arith::Eq | Arith::Ne | Arith::Lt | Arith::Le)), &[left, right]) => {
            if selector.source.ty(left).scalar.is_float() {
                compare_floats(selector, op, left, right)
            } else {
                Some(compare_integers(selector, op, left, right))
            }
        }
        _ => None,
    }
}

pub(super) fn compare_integers(selector: &mut Selector, op: Arith, left: Value, right: Value) -> Condition {
    let ty = selector.source.ty(left);
    let condition = match (op, ty.scalar.is_signed()) {
        (Arith::Eq, _) => Equal,
        (Arith::Ne, _) => NotEqual,
        (Arith::Lt, true) => Less,
        (Arith::Lt, false) => Below,
        (_, true) => LessOrEqual,
        (_, false) => BelowOrEqual,
    };
    let swap = selector.source.constant(left).is_some();
    let (left, right, condition) =
        if swap { (right, left, condition.swapped()) } else { (left, right, condition) };
    let (mnemonic, left, right) = if selector.source.integer(right) != Some(0) {
        ("cmp", left, right)
    } else if let Some(&[value, bits]) =
        selector.local_operands(left, Arith::And).filter(|_| selector.is_used_once(left))
    {
        ("test", value, bits)
    } else {
        ("test", left, left)
    };
    let right = match scalars::operand(selector, right) {
        Operand::Use(register) => register.view(ty.bytes()).into(),
        immediate => immediate,
    };
    let left = selector.register(left).view(ty.bytes());
    selector.statement(mnemonic, [left.into(), right]);
    condition
}

/// `None` for a test of equality, which takes two flags.
fn compare_floats(selector: &mut Selector, op: Arith, left: Value, right: Value) -> Option<Condition> {
    // With a NaN the flags say "below", so the operands swap and the test is for "above".
    let condition = match op {
        Arith::Lt => Above,
        Arith::Le => AboveOrEqual,
        Arith::Eq if left == right => NoParity,
        Arith::Ne if left == right => Parity,
        _ => return None,
    };
    let mnemonic = selector.isa.simd(["ucomi", suffix(selector.source.ty(left))]);
    let sources = selector.sources(&[right, left]);
    selector.statement(mnemonic, sources);
    Some(condition)
}

fn any(selector: &mut Selector, mask: Value) -> Condition {
    let (ty, either) =
        (selector.source.ty(mask), selector.local_operands(mask, Arith::Or).unwrap_or(&[mask; 2]).to_vec());
    let mask = selector.register(mask);
    let (bits, count) = if !selector.has(Features::AVX512) {
        (selector.simd("pmovmskb", Type::I32, operands![mask]), ty.bytes())
    } else if ty.lanes < 8 {
        (selector.op("kmovb", Type::I32, operands![mask]), ty.lanes)
    } else {
        let sources = selector.sources(&either);
        selector.statement(["kortest", mask_suffix(ty.lanes)], sources);
        return NotEqual;
    };
    let live = if count < 16 { Operand::Immediate((1 << count) - 1) } else { bits.into() };
    selector.statement("test", [bits.into(), live]);
    NotEqual
}
