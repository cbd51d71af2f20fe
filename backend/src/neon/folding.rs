//! Pairs of instructions that one does the work of: a product or a shift and the sum that takes it, an
//! inversion and its logic, a load and its extension.

use nc_dialects::Value;
use nc_dialects::machine::{Instruction, Mnemonic, Operand, Register};

use super::expand::expand;
use super::masks;

/// Where the joined instruction has the user's other source.
#[derive(Clone, Copy)]
enum Other {
    /// Before the producer's sources.
    First,
    Last,
    /// In the register that it updates.
    Tied,
}

use Other::{First, Last, Tied};

/// The names of a user, of the producer of its second source, and of the two as one. All have the same
/// arrangement, and a row counts only where there is such a form.
const JOINS: &[(&str, &str, &str, Other)] = &[
    ("add", "mul", "madd", Last),
    ("sub", "mul", "msub", Last),
    ("add", "mul", "mla", Tied),
    ("sub", "mul", "mls", Tied),
    ("add", "sabd", "saba", Tied),
    ("add", "uabd", "uaba", Tied),
    ("add", "saddlp", "sadalp", Tied),
    ("add", "uaddlp", "uadalp", Tied),
    ("add", "sshr", "ssra", Tied),
    ("add", "ushr", "usra", Tied),
    ("and", "mvn", "bic", First),
    ("bic", "mvn", "and", First),
    ("orr", "mvn", "orn", First),
];

/// The same for a user with one source.
const UNARY_JOINS: &[(&str, &str, &str)] = &[
    ("fabs", "fsub", "fabd"),
    ("fneg", "fmul", "fnmul"),
    ("uxtb", "ldrb", "ldrb"),
    ("uxth", "ldrh", "ldrh"),
    ("mov", "ldr", "ldr"),
    ("sxtb", "ldrb", "ldrsb"),
    ("sxth", "ldrh", "ldrsh"),
    ("sxtw", "ldr", "ldrsw"),
];

const COMMUTATIVE: &[&str] = &["add", "and", "orr", "eor"];

pub(super) fn fold(user: &Instruction, value: Value, producer: &Instruction) -> Option<Instruction> {
    let [Operand::Def(made), ref sources @ ..] = producer.operands[..] else { return None };
    let ((name, arrangement), (inner, inner_arrangement)) =
        (parts(&user.mnemonic), parts(&producer.mnemonic));
    // A narrower view of a result is another number.
    let is_made = |register: Register| register.value() == Some(value) && register.bytes == made.bytes;
    if made.value() != Some(value) || arrangement != inner_arrangement || user.glued || producer.glued {
        return None;
    }
    if let (Some((output, [mask, if_true, if_false])), "mvn", &[Operand::Use(opposite)]) =
        (masks::choices(user), inner, sources)
    {
        return masks::selections(output, [opposite, if_false, if_true])
            .into_iter()
            .next()
            .filter(|_| is_made(mask));
    }
    let joined = |name: &[&str], before: &[Operand], after: &[Operand]| {
        let mnemonic = Mnemonic::join(&[Mnemonic::join(name).as_str(), arrangement]);
        Some(Instruction::new(mnemonic, [before, sources, after].concat()))
            .filter(|joined| expand(joined, &[]).is_some())
    };
    let (output, other) = match user.operands[..] {
        [Operand::Def(output), Operand::Use(source)] if is_made(source) => {
            let &(.., both) = UNARY_JOINS.iter().find(|row| (row.0, row.1) == (name, inner))?;
            return joined(&[both], &[Operand::Def(output)], &[]);
        }
        [Operand::Def(output), Operand::Use(other), Operand::Use(last)] if is_made(last) => (output, other),
        [Operand::Def(output), Operand::Use(first), Operand::Use(other)]
            if is_made(first) && COMMUTATIVE.contains(&name) =>
        {
            (output, other)
        }
        _ => return None,
    };
    match inner {
        "lsl" | "lsr" | "asr" => joined(&[name, ".", inner], &[Operand::Def(output), other.into()], &[]),
        "sxtw" => joined(&[name, ".", inner], &[Operand::Def(output), other.into()], &[0.into()]),
        _ => JOINS.iter().filter(|row| (row.0, row.1) == (name, inner)).find_map(|&(.., both, place)| {
            match place {
                First => joined(&[both], &[Operand::Def(output), other.into()], &[]),
                Last => joined(&[both], &[Operand::Def(output)], &[other.into()]),
                Tied => {
                    joined(&[both], &[Operand::Tied { input: other.view(output.bytes.into()), output }], &[])
                }
            }
        }),
    }
}

/// A mnemonic's name, and all that follows it.
fn parts(mnemonic: &Mnemonic) -> (&str, &str) {
    let text = mnemonic.as_str();
    text.split_at(text.find('.').unwrap_or(text.len()))
}
