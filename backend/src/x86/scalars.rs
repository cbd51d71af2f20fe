//! Integers and `bool` in general registers. Narrow ones compute in 32 bits, and are extended only for
//! the ops that would see their junk.

use nc_dialects::Arith::{
    Abs, Add, And, Div, Eq, Le, LeadingZeros, Lt, Max, Min, Mul, MulHigh, Ne, Neg, Not, Or, Popcount, Rem,
    Select, Sub, TrailingZeros, Xor,
};
use nc_dialects::machine::{Address, Base, Instruction, Operand, Register};
use nc_dialects::{Scalar, Type, Value};

use super::conditions::{self, Condition, move_if};
use super::table::Lowering::Idiom;
use super::table::Row;
use super::{Features as F, RAX, RDX, Selector};
use crate::select::{Node, Scalars as S, Shape, arith, operands, row};

const LOGICAL: S = S::INTEGERS.or(S::BOOL);

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[Add],                         Shape::Scalar, S::INTEGERS, F::SSE2, (0.25, 1.0),  Idiom(add)),
    row(&[Sub, Or, Xor, Neg, Not],      Shape::Scalar, LOGICAL,     F::SSE2, (0.25, 1.0),  Idiom(plain)),
    row(&[And],                         Shape::Scalar, LOGICAL,     F::SSE2, (0.25, 1.0),  Idiom(and)),
    row(&[Mul],                         Shape::Scalar, S::INTEGERS, F::SSE2, (1.0, 3.0),   Idiom(multiply)),
    row(&[MulHigh],                     Shape::Scalar, S::INTEGERS, F::SSE2, (1.0, 4.0),   Idiom(multiply_high)),
    row(&[Div, Rem],                    Shape::Scalar, S::INTEGERS, F::SSE2, (10.0, 20.0), Idiom(divide)),
    row(&[Abs],                         Shape::Scalar, S::INTEGERS, F::SSE2, (0.75, 2.0),  Idiom(absolute)),
    row(&[Min, Max],                    Shape::Scalar, S::INTEGERS, F::SSE2, (0.5, 2.0),   Idiom(extreme)),
    row(&[Eq, Ne, Lt, Le],              Shape::Scalar, S::INTEGERS, F::SSE2, (0.5, 1.0),   Idiom(conditions::materialise)),
    row(&[Select],                      Shape::Scalar, LOGICAL,     F::SSE2, (0.5, 1.0),   Idiom(select)),
    row(&[Popcount],                    Shape::Scalar, S::INTEGERS, F::SSE4, (1.0, 3.0),   Idiom(count_bits)),
    row(&[LeadingZeros, TrailingZeros], Shape::Scalar, S::WIDE,     F::AVX2, (1.0, 3.0),   Idiom(count_bits)),
    row(&[LeadingZeros, TrailingZeros], Shape::Scalar, S::WIDE,     F::SSE2, (2.0, 5.0),   Idiom(scan_bits)),
];

/// An immediate if the value is a constant that fits one, and otherwise its register.
pub(super) fn operand(selector: &mut Selector, value: Value) -> Operand {
    immediate(selector, value)
        .map_or_else(|| selector.register(value).into(), |number| Operand::Immediate(number.into()))
}

fn immediate(selector: &Selector, value: Value) -> Option<i32> {
    let signed = selector.source.ty(value).scalar.signed();
    signed.to_integer(selector.source.uniform_constant(value)?).try_into().ok()
}

/// A register of `from`, with its value extended to `bytes`, which are 4 or 8.
pub(super) fn extend(selector: &mut Selector, register: Register, from: Scalar, bytes: u32) -> Register {
    let (source, signed) = (register.view(from.bytes()), from.is_signed());
    match (from.bytes(), signed) {
        (width, _) if width >= bytes => register.view(bytes),
        (4, true) => selector.op("movsxd", Type::I64, operands![source]),
        (_, true) => selector.op("movsx", Scalar::integer(bytes * 8, true).into(), operands![source]),
        // Writing 32 bits clears the rest.
        (width, false) => {
            selector.op(if width == 4 { "mov" } else { "movzx" }, Type::I32, operands![source]).view(bytes)
        }
    }
}

/// As [`extend`], for a source value.
pub(super) fn extended(selector: &mut Selector, value: Value, bytes: u32) -> Register {
    selector.hoisted(value, |selector| {
        let register = selector.register(value);
        extend(selector, register, selector.source.ty(value).scalar, bytes)
    })
}

fn plain(selector: &mut Selector, node: &Node) -> Register {
    let left = selector.register(node.operands[0]).into();
    let name = arith(node).name();
    match node.operands {
        &[_, right] => {
            let right = operand(selector, right);
            selector.op(name, node.ty, [left, right])
        }
        _ if node.ty == Type::BOOL => selector.op("xor", node.ty, [left, Operand::Immediate(1)]),
        _ => selector.op(name, node.ty, [left]),
    }
}

fn add(selector: &mut Selector, node: &Node) -> Register {
    for (base, term) in [(node.operands[0], node.operands[1]), (node.operands[1], node.operands[0])] {
        if let Some((index, scale)) = selector.scaled(term).filter(|_| selector.is_used_once(term)) {
            let [base, index] = selector.registers(&[base, index]);
            return scaled_sum(selector, node.ty, base, index, scale);
        }
    }
    plain(selector, node)
}

fn scaled_sum(selector: &mut Selector, ty: Type, base: Register, index: Register, scale: u8) -> Register {
    selector.fetch(ty, Address::at(Base::Register(base.view(8))).indexed(index.view(8), scale))
}

fn and(selector: &mut Selector, node: &Node) -> Register {
    for (inverted, other) in [(node.operands[0], node.operands[1]), (node.operands[1], node.operands[0])] {
        let has_form = selector.has(F::AVX2) && selector.source.constant(other).is_none();
        if let Some(&[inner]) = selector.local_operands(inverted, Not).filter(|_| has_form) {
            let sources = selector.sources(&[inner, other]);
            return selector.op("andn", node.ty, sources);
        }
    }
    plain(selector, node)
}

fn multiply(selector: &mut Selector, node: &Node) -> Register {
    let left = selector.register(node.operands[0]);
    match operand(selector, node.operands[1]) {
        Operand::Immediate(factor @ (2 | 3 | 5 | 9)) => {
            scaled_sum(selector, node.ty, left, left, factor as u8 - 1)
        }
        Operand::Immediate(factor @ 1..) if factor.count_ones() == 1 => {
            selector.op("shl", node.ty, operands![left, i64::from(factor.ilog2())])
        }
        right => selector.op("imul", node.ty, [left.into(), right]),
    }
}

fn multiply_high(selector: &mut Selector, node: &Node) -> Register {
    let [left, right] = [0, 1].map(|position| extended(selector, node.operands[position], 8));
    let scalar = node.ty.scalar;
    if scalar.bits() < 64 {
        let product = selector.op("imul", Type::I64, operands![left, right]);
        return selector.op("shr", Type::I64, operands![product, i64::from(scalar.bits())]);
    }
    let mnemonic = if scalar.is_signed() { "imul" } else { "mul" };
    on_register_pair(selector, mnemonic, node.ty, right, &[left.fixed(RAX)])[1]
}

/// Emits an instruction whose two results are in `rax` and `rdx`.
fn on_register_pair(
    selector: &mut Selector,
    mnemonic: &str,
    ty: Type,
    source: Register,
    inputs: &[Register],
) -> [Register; 2] {
    let results = [selector.new_register(ty), selector.new_register(ty)];
    let outputs = [Operand::Def(results[0].fixed(RAX)), Operand::Def(results[1].fixed(RDX))];
    let implicit: Vec<Operand> = inputs.iter().map(|&input| input.into()).chain(outputs).collect();
    selector.emit(Instruction::new(mnemonic, operands![source]).with_implicit(implicit));
    results
}

fn divide(selector: &mut Selector, node: &Node) -> Register {
    let (ty, bytes) = (node.ty, node.ty.bytes().max(4));
    let [mut dividend, mut divisor] =
        [0, 1].map(|position| extended(selector, node.operands[position], bytes));
    let may_be_minus_one = selector.source.integer(node.operands[1]).is_none_or(|divisor| divisor == -1);
    if ty.scalar.is_signed() && ty.bytes() == bytes && may_be_minus_one {
        // `MIN / -1` would trap, and `-x / 1` wraps as it should.
        let (negated, one) = (selector.op("neg", ty, operands![dividend]), selector.uniform(ty, 1));
        selector.statement("cmp", operands![divisor, -1]);
        dividend = move_if(selector, Condition::Equal, ty, negated, dividend);
        divisor = move_if(selector, Condition::Equal, ty, one, divisor);
    }
    let (mnemonic, upper) = if ty.scalar.is_signed() {
        ("idiv", selector.op("sar", ty, operands![dividend, i64::from(bytes * 8 - 1)]))
    } else {
        ("div", selector.fresh_zero(ty))
    };
    let results = on_register_pair(selector, mnemonic, ty, divisor, &[dividend.fixed(RAX), upper.fixed(RDX)]);
    results[usize::from(arith(node) == Rem)]
}

fn absolute(selector: &mut Selector, node: &Node) -> Register {
    if !node.ty.scalar.is_signed() {
        return selector.register(node.operands[0]);
    }
    let value = extended(selector, node.operands[0], node.ty.bytes().max(4));
    let negated = selector.op("neg", node.ty, operands![value]);
    move_if(selector, Condition::Sign, node.ty, value, negated)
}

fn extreme(selector: &mut Selector, node: &Node) -> Register {
    let [left, right] = selector.registers(node.operands);
    let less = conditions::compare_integers(selector, Lt, node.operands[0], node.operands[1]);
    move_if(selector, if arith(node) == Min { less.opposite() } else { less }, node.ty, right, left)
}

fn select(selector: &mut Selector, node: &Node) -> Register {
    let [if_true, if_false] = selector.registers(&node.operands[1..]);
    let condition = conditions::test(selector, node.operands[0]);
    move_if(selector, condition, node.ty, if_true, if_false)
}

fn count_bits(selector: &mut Selector, node: &Node) -> Register {
    let mnemonic = match arith(node) {
        Popcount => "popcnt",
        LeadingZeros => "lzcnt",
        _ => "tzcnt",
    };
    let value = selector.register(node.operands[0]);
    let value = extend(selector, value, node.ty.scalar.unsigned(), node.ty.bytes().max(4));
    selector.op(mnemonic, node.ty, operands![value])
}

/// `bsr` and `bsf` give the position of a bit, and nothing useful for zero.
fn scan_bits(selector: &mut Selector, node: &Node) -> Register {
    let (bits, leading) = (node.ty.scalar.bits(), arith(node) == LeadingZeros);
    let value = selector.register(node.operands[0]);
    let for_zero = selector.uniform(node.ty, if leading { 2 * bits - 1 } else { bits }.into());
    let position = selector.op(if leading { "bsr" } else { "bsf" }, node.ty, operands![value]);
    let position = move_if(selector, Condition::Equal, node.ty, for_zero, position);
    if leading { selector.op("xor", node.ty, operands![position, i64::from(bits - 1)]) } else { position }
}
