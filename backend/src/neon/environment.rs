//! FPCR, which holds the floating-point modes, and FPSR, which holds the flags. They are saved in the low and the
//! high half of one register.

use nc_dialects::machine::{Instruction, Register};
use nc_dialects::{Shield, Type};

use super::Selector;
use crate::isa::ModeChange;
use crate::select::operands;

/// As `mrs` and `msr` number them.
pub(crate) const FPCR: u32 = 0x5a20;
pub(crate) const FPSR: u32 = 0x5a21;

const ROUNDING: i64 = 3 << 22;
const FLUSH: i64 = 1 << 24;
/// The flags of an invalid operation, a division by zero, an overflow and an underflow.
const EXCEPTIONS: i64 = 0xf;
const FLUSHED_INPUT: i64 = 0x80;

pub(super) fn change(selector: &mut Selector, change: ModeChange) -> Register {
    let modes = selector.op("mrs.fpcr", Type::I64, []);
    let (flush, nearest) = match change {
        ModeChange::Call { flush, nearest } => (flush, nearest),
        ModeChange::Shield(Shield::Alert) => (Some(true), false),
        ModeChange::Shield(shield) => ((shield == Shield::Unflushed).then_some(false), true),
    };
    let cleared = if nearest { ROUNDING } else { 0 } | if flush == Some(false) { FLUSH } else { 0 };
    let mut changed = modes;
    if cleared != 0 {
        changed = selector.op("and", Type::I64, operands![changed, !cleared]);
    }
    if flush == Some(true) {
        changed = selector.op("orr", Type::I64, operands![changed, FLUSH]);
    }
    selector.emit_strict(Instruction::new("msr.fpcr", operands![changed]));
    let flags = selector.op("mrs.fpsr", Type::I64, []);
    if matches!(change, ModeChange::Shield(Shield::Alert)) {
        let none = selector.op("lsr", Type::I64, operands![flags, 32]);
        selector.emit_strict(Instruction::new("msr.fpsr", operands![none]));
    }
    selector.op("orr.lsl", Type::I64, operands![modes, flags, 32])
}

pub(super) fn raised(selector: &mut Selector) -> Register {
    let flags = selector.op("mrs.fpsr", Type::I64, []);
    let [usual, input] =
        [EXCEPTIONS, FLUSHED_INPUT].map(|bits| selector.op("and", Type::I64, operands![flags, bits]));
    selector.op("orr", Type::I64, operands![usual, input])
}

pub(super) fn restore(selector: &mut Selector, saved: Register, keeps_flags: bool) {
    let modes = selector.op("and", Type::I64, operands![saved, 0xffff_ffff]);
    selector.emit_strict(Instruction::new("msr.fpcr", operands![modes]));
    if !keeps_flags {
        let flags = selector.op("lsr", Type::I64, operands![saved, 32]);
        selector.emit_strict(Instruction::new("msr.fpsr", operands![flags]));
    }
}
