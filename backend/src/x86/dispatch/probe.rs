//! Asks the processor what it has, and keeps the verdict in the state.

use dynasmrt::x64::Rq;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, dynasm};
use nc_dialects::machine::Class;

use super::super::assemble::{Assembler, Writer};
use super::super::features::OSXSAVE;
use super::super::{RBX, RSP, X86};
use super::stub;
use crate::isa::Isa;
use crate::{Fixup, FixupKind, FixupTarget, FrameRule, Symbol};

/// No argument comes in the vector registers from this one on, and a caller expects to lose them.
const FIRST_SPARE: u8 = 8;

/// Writes a function that gives the state in `eax`, finding it out if need be, and keeps every argument.
/// `decide` must use no vector register.
#[expect(clippy::useless_conversion, reason = "`dynasm!` converts the number of each register")]
pub(super) fn probe(writer: &mut Writer, decide: DynamicLabel) -> Symbol {
    let arguments = || X86::CONVENTION.arguments[Class::General as usize].iter().copied().zip(FIRST_SPARE..);
    let (start, known) = (writer.code.offset().0, writer.code.new_dynamic_label());
    load_state(writer);
    dynasm!(writer.code ; .arch x64 ; test eax, eax ; jnz =>known);
    for (argument, spare) in arguments() {
        dynasm!(writer.code ; .arch x64 ; movq Rx(spare), Rq(argument));
    }
    dynasm!(writer.code ; .arch x64 ; push rbx);
    let pushed = writer.code.offset().0 - start;
    read_words(&mut writer.code);
    dynasm!(writer.code ; .arch x64 ; pop rbx);
    let popped = writer.code.offset().0 - start;
    dynasm!(writer.code ; .arch x64 ; call =>decide ; mov [rip], eax);
    refer_to_state(writer);
    for (argument, spare) in arguments() {
        dynasm!(writer.code ; .arch x64 ; movq Rq(argument), Rx(spare));
    }
    dynasm!(writer.code ; .arch x64 ; =>known ; ret);
    let unwind = vec![
        (pushed, FrameRule::Cfa { base: RSP, offset: 16 }),
        (pushed, FrameRule::Saved { class: Class::General, number: RBX, offset: -16 }),
        (popped, FrameRule::Cfa { base: RSP, offset: 8 }),
        (popped, FrameRule::Restored { class: Class::General, number: RBX }),
    ];
    Symbol { unwind, ..stub(writer, "nc.probe".into(), start) }
}

/// Fills the six argument registers for [`decision`](super::decide::decision).
fn read_words(code: &mut Assembler) {
    let leaves = [
        (0, Rq::RAX, Rq::RDI),
        (1, Rq::RCX, Rq::RSI),
        (0x8000_0001, Rq::RCX, Rq::R8),
        (7_u32, Rq::RCX, Rq::R10),
    ];
    for (leaf, from, to) in leaves {
        dynasm!(code ; .arch x64 ; mov eax, leaf.cast_signed() ; xor ecx, ecx ; cpuid ; mov Rq(to), Rq(from));
    }
    dynasm!(code ; .arch x64
        ; xor eax, eax
        ; test esi, OSXSAVE.cast_signed()
        ; jz >unreadable
        ; xor ecx, ecx
        ; xgetbv
        ; unreadable:
        ; mov r9d, eax
        ; mov edx, ebx
        ; mov ecx, r10d
    );
}

pub(super) fn load_state(writer: &mut Writer) {
    dynasm!(writer.code ; .arch x64 ; mov eax, [rip]);
    refer_to_state(writer);
}

/// Points the displacement that ends the last instruction at the state.
fn refer_to_state(writer: &mut Writer) {
    let origin = writer.code.offset().0;
    let kind = FixupKind::Relative32 { origin };
    writer.image.fixups.push(Fixup {
        offset: origin - size_of::<u32>(),
        kind,
        target: FixupTarget::State(0),
    });
}
