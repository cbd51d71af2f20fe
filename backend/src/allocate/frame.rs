//! What a function keeps on the stack. Upwards from the stack pointer lie the spills, which are used
//! most and so get the short offsets, and then the slots.

use nc_dialects::machine::{Base, Mnemonic, Register};
use nc_dialects::{Diagnostic, Function};
use regalloc2::{Edit, Output, PRegSet};

use super::problem::{Problem, SPILL_UNIT, class_of};
use super::widths;
use crate::isa::Isa;

/// Twice the stack that a thread usually has.
const LARGEST_FRAME: u64 = 16 << 20;

pub(crate) struct Frame {
    /// Of the spills and slots.
    pub bytes: u32,
    /// What the stack pointer has to be a multiple of.
    pub alignment: u32,
    /// The calling convention promises less than that, so the frame pointer keeps the old stack pointer.
    pub realigns: bool,
    /// The function calls another.
    pub calls: bool,
    /// The registers that the function overwrites and its caller may rely on.
    pub saved: Vec<Register>,
    /// The widest view of a vector register.
    pub vector_bytes: u32,
    pub(super) slot_offsets: Vec<u32>,
    /// The bytes that each of the allocator's moves carries.
    pub(super) move_widths: Vec<u32>,
}

impl Frame {
    pub(super) fn new<I: Isa>(
        function: &Function,
        problem: &Problem,
        output: &Output,
    ) -> Result<Frame, Diagnostic> {
        let (mut alignment, slots) = (SPILL_UNIT, &function.layout.slots);
        let mut used: PRegSet = output.allocs.iter().filter_map(|allocation| allocation.as_reg()).collect();
        let move_widths = widths::of_moves(function, problem, output);
        for (&(_, Edit::Move { from, to }), &bytes) in output.edits.iter().zip(&move_widths) {
            for register in [from, to].into_iter().filter_map(|end| end.as_reg()) {
                used.add(register);
                if from.is_stack() || to.is_stack() {
                    alignment = alignment.max(bytes);
                }
            }
        }
        let (mut needed, mut calls) = (Vec::new(), false);
        for instruction in function.machine_ops().map(|op| function.instruction(op)) {
            if instruction.mnemonic == Mnemonic::CALL {
                (alignment, calls) = (alignment.max(I::CONVENTION.stack_alignment), true);
            } else if let Some(Base::Slot(slot)) = instruction.address().map(|address| address.base) {
                needed.push(slot as usize);
            }
        }
        needed.sort_unstable_by_key(|&slot| (slots[slot].bytes, slot));
        needed.dedup();
        let (mut bytes, mut slot_offsets) =
            (output.num_spillslots as u64 * u64::from(SPILL_UNIT), vec![0; slots.len()]);
        for slot in needed {
            alignment = alignment.max(slots[slot].alignment);
            bytes = bytes.next_multiple_of(slots[slot].alignment.into());
            slot_offsets[slot] = bytes as u32;
            bytes += u64::from(slots[slot].bytes);
        }
        if bytes > LARGEST_FRAME {
            let message = format!(
                "`{}` needs {bytes} bytes of stack, and the limit is {LARGEST_FRAME}",
                function.signature.name
            );
            return Err(Diagnostic::new(message).label(function.span, "this kernel"));
        }
        let saved = used.into_iter().map(|register| (class_of(register), register.hw_enc() as u8));
        let saved =
            saved.filter(|&(class, number)| I::CONVENTION.preserved[class as usize] >> number & 1 == 1);
        Ok(Frame {
            bytes: (bytes as u32).next_multiple_of(alignment),
            alignment,
            realigns: alignment > I::CONVENTION.stack_alignment,
            calls,
            saved: saved.map(|(class, number)| Register::physical(class, number, 8)).collect(),
            vector_bytes: problem.vector_bytes,
            slot_offsets,
            move_widths,
        })
    }
}
