//! `ld2` to `ld4` and `st2` to `st4`, which keep each field of some records in a register of its own.

use nc_dialects::machine::Touch::{Read, Write};
use nc_dialects::machine::{Mnemonic, Operand, Register};
use nc_dialects::{Cost, Field, Kind, Memory, Type};

use super::Selector;
use super::emit::{arranged, half_arranged};
use super::form::{Forms, declare};
use crate::select::{Node, Query};

/// The registers of a list have to be neighbours. They start here until `schedule` finds them a better place.
const FIRST_REGISTER: u8 = 28;

/// For two, three and four fields. A store costs what the shuffles and plain stores in its place would,
/// as on Neoverse N1, and wins the tie since it needs fewer registers. V2 takes up to half as long again.
const READ_CYCLES: [f32; 3] = [0.67, 1.0, 2.0];
const WRITE_CYCLES: [f32; 3] = [1.5, 2.75, 4.0];

pub(super) fn forms(forms: &mut Forms) {
    declare! { forms;
        for ($name $usage $touch $count) in [(ld2 Writes Read 2) (ld3 Writes Read 3) (ld4 Writes Read 4) (st2 Reads Write 2) (st3 Reads Write 3) (st4 Reads Write 4)]
        for ($T $bytes) in [(B8 8) (B16 16) (H4 8) (H8 16) (S2 8) (S4 16) (D2 16)]
        [$name] (t: List($usage, $T, $count), a: Bare($touch, $count * $bytes)) => ({V(t).$T * $count}, [XSP(a)]);
    }
}

pub(super) fn cost(query: &Query) -> Option<Cost> {
    let (count, cycles) = match query.kind {
        Kind::Memory(Memory::ReadField(_, field)) => (field.count as usize, READ_CYCLES),
        Kind::Memory(Memory::WriteFields(_)) => (query.operands.len() - 1, WRITE_CYCLES),
        _ => return None,
    };
    let throughput = cycles[count - 2] * query.ty.bytes() as f32 / 16.0;
    (query.ty.bytes() >= 8).then_some(Cost { throughput, latency: 8.0 })
}

/// For an op that has a [`cost`].
pub(super) fn select(selector: &mut Selector, node: &Node) -> Option<Register> {
    if let &Kind::Memory(Memory::ReadField(access, field)) = node.kind {
        return Some(selector.field(node, access, field, |selector| read(selector, node, field)));
    }
    let (&address, values) = node.operands.split_last()?;
    let (count, address) = (values.len() as u32, selector.place(node, address, Write));
    let list = values
        .iter()
        .zip(FIRST_REGISTER..)
        .map(|(&value, number)| selector.register(value).fixed(number).into());
    let operands: Vec<Operand> = list.chain([address.into()]).collect();
    selector.statement(mnemonic("st", count, node.ty), operands);
    None
}

fn read(selector: &mut Selector, node: &Node, Field { count, .. }: Field) -> Vec<Register> {
    let address = selector.place(node, node.operands[0], Read);
    let fields: Vec<Register> = (0..count).map(|_| selector.new_register(node.ty)).collect();
    let list = fields.iter().zip(FIRST_REGISTER..).map(|(field, number)| Operand::Def(field.fixed(number)));
    selector.statement(mnemonic("ld", count, node.ty), Vec::from_iter(list.chain([address.into()])));
    fields
}

fn mnemonic(verb: &str, count: u32, field: Type) -> Mnemonic {
    let name = format!("{verb}{count}");
    if field.bytes() == 8 { half_arranged(&name, field.scalar) } else { arranged(&name, field.scalar) }
}
