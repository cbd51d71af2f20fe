//! Moves between lanes that the data decides, made of reads and writes of the stack.

use nc_dialects::{Access, Memory, Scalar, Space, Type};

use super::term::{Case, Term};

const BUFFER: Access = Access { space: Space::SPILL, offset: 0 };

fn buffer(beside: Term, bytes: u32) -> Term {
    beside.emit(Memory::Stack(bytes), &[], Some(Type::I64))
}

fn write<'a>(value: Term<'a>, address: Term<'a>) {
    value.emit(Memory::Write(BUFFER), &[value, address], None);
}

pub fn pick(case: Case) -> Option<Term> {
    let (operands, ty) = (case.all_operands(), case.result());
    let (indices, tables) = operands.split_first()?;
    let entries = buffer(*indices, ty.bytes() * tables.len() as u32);
    tables
        .iter()
        .zip(0..)
        .for_each(|(&table, number)| write(table, entries + i64::from(number * ty.bytes())));
    let within = indices.cast(Scalar::I32) & (i64::from(ty.lanes) * tables.len() as i64 - 1);
    Some(entries.emit(Memory::Gather(BUFFER), &[entries, within], Some(ty)))
}

/// A lane that is left out writes a zero, which the next may replace.
pub fn compress(case: Case) -> Option<Term> {
    let ([vector, mask], ty) = (case.operands(), case.result());
    let (packed, zeros) = (buffer(vector, ty.bytes()), vector.pattern(0));
    write(zeros, packed);
    let kept = mask.select(vector, zeros);
    (0..ty.lanes).fold(packed, |address, lane| {
        write(kept.extract(lane), address);
        address + mask.extract(lane).cast(Scalar::I64) * i64::from(ty.scalar.bytes())
    });
    Some(packed.emit(Memory::Read(BUFFER), &[packed], Some(ty)))
}

pub fn count(case: Case) -> Option<Term> {
    let [mask] = case.operands();
    (0..mask.lanes()).map(|lane| mask.extract(lane).cast(Scalar::I64)).reduce(|sum, truth| sum + truth)
}
