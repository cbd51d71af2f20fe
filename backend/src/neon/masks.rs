//! Comparisons that give masks, and the selects that use them. A mask is an integer vector.

use nc_dialects::Arith::{Abs, And, Eq, Le, Lt, Ne, Select};
use nc_dialects::Value;
use nc_dialects::machine::{Instruction, Operand, Register};

use super::emit::{arranged, by_sign};
use super::table::Lowering::Idiom;
use super::table::{Row, row};
use super::{Selector, conditions};
use crate::select::{Node, Scalars as S, Shape, arith, operands};

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[Eq, Ne, Lt, Le], Shape::Scalar, S::FLOATS,              (0.5, 3.0),  Idiom(conditions::materialise)),
    row(&[Eq, Lt, Le],     Shape::Vector, S::NUMBERS,             (0.25, 2.0), Idiom(compare)),
    row(&[Ne],             Shape::Vector, S::NUMBERS,             (0.5, 4.0),  Idiom(differ)),
    row(&[Select],         Shape::Scalar, S::FLOATS,              (0.5, 2.0),  Idiom(select_scalar)),
    row(&[Select],         Shape::Vector, S::NUMBERS.or(S::BOOL), (0.25, 2.0), Idiom(select)),
];

/// For `Ne`, this gives the opposite mask.
fn compare(selector: &mut Selector, node: &Node) -> Register {
    let scalar = selector.source.ty(node.operands[0]).scalar;
    let [equal, greater, at_least] = if scalar.is_float() {
        ["fcmeq", "fcmgt", "fcmge"]
    } else {
        by_sign(scalar, ["cmeq", "cmgt", "cmge"], ["cmeq", "cmhi", "cmhs"])
    };
    let name = match arith(node) {
        Lt => greater,
        Le => at_least,
        _ => equal,
    };
    let (name, values) = match magnitudes(selector, node.operands).filter(|_| scalar.is_float()) {
        Some(values) if matches!(arith(node), Lt | Le) => {
            (if arith(node) == Lt { "facgt" } else { "facge" }, values)
        }
        _ => (name, [node.operands[0], node.operands[1]]),
    };
    let [left, right] = selector.registers(&values);
    selector.op(arranged(name, scalar), node.ty, operands![right, left])
}

/// Values whose absolute values are these two.
fn magnitudes(selector: &Selector, operands: &[Value]) -> Option<[Value; 2]> {
    let source = |value: Value| {
        let sign = selector.source.ty(value).scalar.sign_bit();
        let positive = selector.source.uniform_constant(value).filter(|bits| bits & sign == 0).map(|_| value);
        positive.or_else(|| Some(selector.local_operands(value, Abs)?[0]))
    };
    Some([source(operands[0])?, source(operands[1])?])
}

fn differ(selector: &mut Selector, node: &Node) -> Register {
    let (left, scalar) = (node.operands[0], selector.source.ty(node.operands[0]).scalar);
    if scalar.is_integer() && selector.source.uniform_constant(node.operands[1]) == Some(0) {
        let sources = selector.sources(selector.local_operands(left, And).unwrap_or(&[left; 2]));
        return selector.op(arranged("cmtst", scalar), node.ty, sources);
    }
    let equal = compare(selector, node);
    selector.bytewise("mvn", node.ty, operands![equal])
}

fn select_scalar(selector: &mut Selector, node: &Node) -> Register {
    let sources = [1, 2].map(|position| selector.scalar(node.operands[position]).into());
    let condition = conditions::test(selector, node.operands[0]);
    conditions::on_flags(selector, condition.after("fcsel"), node.ty, &sources)
}

fn select(selector: &mut Selector, node: &Node) -> Register {
    let &[mask, if_true, if_false] = node.operands else { unreachable!("a select has three operands") };
    let is_zero = |value| selector.source.uniform_constant(value) == Some(0);
    let (name, values): (_, &[_]) = match (is_zero(if_true), is_zero(if_false)) {
        (_, true) => ("and", &[if_true, mask]),
        (true, _) => ("bic", &[if_false, mask]),
        _ => ("bsl", node.operands),
    };
    let sources = selector.sources(values);
    selector.bytewise(name, node.ty, sources)
}

/// The mask and the two choices of a `bsl`, `bit` or `bif`.
pub(super) fn choices(instruction: &Instruction) -> Option<(Register, [Register; 3])> {
    let [Operand::Tied { input, output }, Operand::Use(second), Operand::Use(third)] =
        instruction.operands[..]
    else {
        return None;
    };
    match instruction.mnemonic.as_str() {
        "bsl.16b" => Some((output, [input, second, third])),
        "bit.16b" => Some((output, [third, second, input])),
        "bif.16b" => Some((output, [third, input, second])),
        _ => None,
    }
}

/// The three instructions that select bits. Each overwrites another source.
pub(super) fn selections(output: Register, [mask, if_true, if_false]: [Register; 3]) -> [Instruction; 3] {
    [
        ("bsl.16b", [mask, if_true, if_false]),
        ("bit.16b", [if_false, if_true, mask]),
        ("bif.16b", [if_true, if_false, mask]),
    ]
    .map(|(mnemonic, [input, second, third])| {
        Instruction::new(
            mnemonic,
            [Operand::Tied { input: input.view(16), output }, second.into(), third.into()],
        )
    })
}

pub(super) fn variants(instruction: &Instruction) -> Vec<Instruction> {
    choices(instruction).map_or_else(Vec::new, |(output, sources)| selections(output, sources).into())
}
