//! MXCSR, which holds both the floating-point modes and the flags. It moves only through memory.

use nc_dialects::machine::{Address, Instruction, Operand, Register, Touch};
use nc_dialects::{Shield, Type};

use super::Selector;
use crate::isa::{Isa, ModeChange};
use crate::select::operands;

const FLAGS: i64 = 0x3f;
/// With these set, no exception traps.
const MASKS: i64 = 0x1f80;
const ROUNDING: i64 = 0x6000;
/// Flush to zero, and denormals are zeros.
const FLUSH: i64 = FLUSH_RESULTS | 0x40;
const FLUSH_RESULTS: i64 = 0x8000;
const INEXACT: i64 = 0x20;

pub(super) fn change(selector: &mut Selector, change: ModeChange) -> Register {
    let slot = Address::at(selector.slot(4, 4));
    let saved = read(selector, slot);
    let (kept, set) = match change {
        ModeChange::Call { flush, nearest } => {
            let bits = |bits: i64, are_wanted: bool| if are_wanted { bits } else { 0 };
            (!(bits(FLUSH, flush == Some(false)) | bits(ROUNDING, nearest)), bits(FLUSH, flush == Some(true)))
        }
        ModeChange::Shield(Shield::Nearest) => (FLAGS | FLUSH, MASKS),
        ModeChange::Shield(Shield::Unflushed) => (FLAGS, MASKS),
        ModeChange::Shield(Shield::Alert) => (ROUNDING | FLUSH, MASKS | FLUSH_RESULTS),
    };
    let kept = selector.op("and", Type::I64, operands![saved, kept]);
    let changed = selector.op("or", Type::I64, operands![kept, set]);
    write(selector, slot, changed);
    saved
}

pub(super) fn restore(selector: &mut Selector, mut saved: Register, keeps_flags: bool) {
    let slot = Address::at(selector.slot(4, 4));
    if keeps_flags {
        let current = read(selector, slot);
        let flags = selector.op("and", Type::I64, operands![current, FLAGS]);
        saved = selector.op("or", Type::I64, operands![flags, saved]);
    }
    write(selector, slot, saved);
}

pub(super) fn raised(selector: &mut Selector) -> Register {
    let slot = Address::at(selector.slot(4, 4));
    let current = read(selector, slot);
    selector.op("and", Type::I64, operands![current, FLAGS & !INEXACT])
}

fn read(selector: &mut Selector, slot: Address) -> Register {
    selector.statement(selector.isa.simd("stmxcsr"), operands![slot.touching(Touch::Write, 4)]);
    let bits = selector.new_register(Type::I64);
    let load = selector.isa.transfer(Operand::Def(bits.view(4)), slot.touching(Touch::Read, 4).into());
    selector.emit(load);
    bits
}

fn write(selector: &mut Selector, slot: Address, bits: Register) {
    selector.statement("mov", operands![slot.touching(Touch::Write, 4), bits.view(4)]);
    let load = Instruction::new(selector.isa.simd("ldmxcsr"), operands![slot.touching(Touch::Read, 4)]);
    selector.emit_strict(load);
}
