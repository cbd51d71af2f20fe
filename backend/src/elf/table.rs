//! A section that gimli has written, with the fields that depend on addresses left open.

use gimli::write::{Address, EndianVec, RelocateWriter, Relocation, RelocationTarget};
use gimli::{LittleEndian, SectionId};

use crate::Symbol;

#[derive(Clone)]
pub(super) struct Table {
    pub id: SectionId,
    writer: EndianVec<LittleEndian>,
    /// The only symbol is the start of the code. A field with a pointer encoding holds a distance from itself.
    pub relocations: Vec<Relocation>,
}

impl Table {
    pub fn new(id: SectionId) -> Table {
        Table { id, writer: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }

    pub fn bytes(&self) -> &[u8] {
        self.writer.slice()
    }

    /// The bytes, given the addresses of this section and of the code.
    pub fn placed(&self, address: u64, code: u64) -> Vec<u8> {
        let mut bytes = self.bytes().to_vec();
        for field in &self.relocations {
            let target = match field.target {
                RelocationTarget::Symbol(_) => code,
                // Debugging sections are not loaded, so each starts at zero.
                RelocationTarget::Section(_) => 0,
            };
            let origin = field.eh_pe.map_or(0, |_| address + field.offset as u64);
            let value = target.wrapping_add_signed(field.addend).wrapping_sub(origin);
            let size = usize::from(field.size);
            bytes[field.offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        bytes
    }
}

pub(super) fn address_of(symbol: &Symbol) -> Address {
    Address::Symbol { symbol: 0, addend: symbol.offset as i64 }
}

impl RelocateWriter for Table {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.writer
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.writer
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}
