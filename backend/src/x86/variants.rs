//! The other ways to write an instruction. They differ in which source is overwritten and which may be in
//! memory. Not all of them have an encoding.

use nc_dialects::machine::{Address, Base, Instruction, Operand};

use super::conditions::Condition;
use super::logic::TERNARY_SOURCES;

/// The orders of three things.
const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

/// Mnemonics whose two sources may swap, without any `v` and any suffix for the type.
#[rustfmt::skip]
const COMMUTATIVE: &[&str] = &[
    "add", "mul", "imul", "and", "or", "xor", "pand", "por", "pxor", "padd", "padds", "paddus", "pavg", "pcmpeq",
    "pmins", "pminu", "pmaxs", "pmaxu", "pmull", "pmulh", "pmulhu", "pmuld", "pmulud", "pmaddw", "ptestm", "ptestnm",
    "pmulhrs", "psadb",
];

const SUFFIXES: &[&str] = &["", "ps", "pd", "ss", "sd", "b", "w", "d", "q"];

pub(super) fn of(instruction: &Instruction) -> Vec<Instruction> {
    let name = instruction.mnemonic.as_str();
    let stem = name.strip_prefix('v').unwrap_or(name);
    let is = |known: &str| stem.strip_prefix(known).is_some_and(|suffix| SUFFIXES.contains(&suffix));
    if stem.starts_with("fm") || stem.starts_with("fnm") {
        ORDERS[1..].iter().filter_map(|order| fused(instruction, order)).collect()
    } else if is("pternlog") {
        ORDERS[1..].iter().filter_map(|order| ternary(instruction, order)).collect()
    } else if let Some(other) = [("vpermi2", "vpermt2"), ("vpermt2", "vpermi2")]
        .into_iter()
        .find_map(|(own, other)| Some([other, name.strip_prefix(own)?]))
    {
        let mnemonic = other.into();
        Vec::from_iter(reordered(instruction, &[1, 0, 2]).map(|swapped| Instruction { mnemonic, ..swapped }))
    } else if let Some(condition) = Condition::of("cmov", instruction.mnemonic) {
        let mnemonic = ["cmov", condition.opposite().suffix()].into();
        reordered(instruction, &[1, 0])
            .map(|swapped| Instruction { mnemonic, ..swapped })
            .into_iter()
            .collect()
    } else if name != stem && (is("cmp") || is("pcmp") || is("pcmpu")) {
        comparison(instruction, is("cmp")).into_iter().collect()
    } else if COMMUTATIVE.iter().any(|known| is(known)) {
        reordered(instruction, &[1, 0]).into_iter().chain(as_lea(instruction)).collect()
    } else {
        Vec::new()
    }
}

/// The instruction with source `order[k]` in the place of source `k`. A destination that only merges
/// under a mask is no source, and one that is both has to stay.
fn reordered(instruction: &Instruction, order: &[usize]) -> Option<Instruction> {
    let immediates = instruction
        .operands
        .iter()
        .skip(order.len())
        .filter(|operand| matches!(operand, Operand::Immediate(_)));
    let first = (instruction.operands.len() - immediates.count()).checked_sub(order.len())?;
    let mut result = instruction.clone();
    for (place, &source) in order.iter().enumerate().filter(|&(place, &source)| place != source) {
        result.operands[first + place] =
            match (&instruction.operands[first + place], &instruction.operands[first + source]) {
                (Operand::Def(_), _) | (_, Operand::Def(_)) => return None,
                (&Operand::Tied { output, .. }, &Operand::Use(input)) if instruction.mask.is_none() => {
                    Operand::Tied { input, output }
                }
                (Operand::Tied { .. }, _) => return None,
                (_, &Operand::Tied { input, .. }) => input.into(),
                (_, other) => other.clone(),
            };
    }
    Some(result)
}

/// The last digit in the name of a fused multiply-add says which source is the addend.
fn fused(instruction: &Instruction, order: &[usize; 3]) -> Option<Instruction> {
    const BY_ADDEND: [&str; 3] = ["231", "132", "213"];
    let name = instruction.mnemonic.as_str();
    let (addend, (stem, suffix)) =
        (0..3).find_map(|addend| Some((addend, name.split_once(BY_ADDEND[addend])?)))?;
    let digits = BY_ADDEND[order.iter().position(|&source| source == addend)?];
    Some(Instruction { mnemonic: [stem, digits, suffix].into(), ..reordered(instruction, order)? })
}

fn ternary(instruction: &Instruction, order: &[usize; 3]) -> Option<Instruction> {
    let mut result = reordered(instruction, order)?;
    let Some(Operand::Immediate(table)) = result.operands.last_mut() else { return None };
    let old_row =
        |row: u8| (0..3).map(|place| (TERNARY_SOURCES[place] >> row & 1) << (2 - order[place])).sum::<u8>();
    *table = (0..8).map(|row| (*table >> old_row(row) & 1) << row).sum();
    Some(result)
}

fn comparison(instruction: &Instruction, on_floats: bool) -> Option<Instruction> {
    let mut result = reordered(instruction, &[1, 0])?;
    let Some(Operand::Immediate(predicate)) = result.operands.last_mut() else { return None };
    *predicate = match *predicate {
        symmetric @ (0 | 3 | 4 | 7) => symmetric,
        order @ (1 | 2 | 5 | 6) => (if on_floats { 15 } else { 7 }) - order,
        _ => return None,
    };
    Some(result)
}

/// A sum that overwrites neither term.
fn as_lea(instruction: &Instruction) -> Option<Instruction> {
    let ("add", [Operand::Tied { input, output }, term]) =
        (instruction.mnemonic.as_str(), &instruction.operands[..])
    else {
        return None;
    };
    let base = Address::at(Base::Register(input.view(8)));
    let sum = match *term {
        Operand::Use(index) => base.indexed(index.view(8), 1),
        Operand::Immediate(offset) => base.plus(offset.try_into().ok()?),
        _ => return None,
    };
    Some(Instruction::new("lea", [Operand::Def(*output), sum.into()]))
}
