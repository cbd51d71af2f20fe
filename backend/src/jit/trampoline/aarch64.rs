//! The trampoline for the AArch64 procedure call standard.

#![expect(clippy::useless_conversion, reason = "`dynasm!` converts each operand that it is given")]

use std::mem::offset_of;

use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler, dynasm};
use nc_dialects::{Environment, Rounding};

use super::{Convention, Frame, JUNK_STACK_BYTES, Registers, State};
use crate::neon::{FPCR, FPSR};

type Assembler = VecAssembler<Aarch64Relocation>;

#[rustfmt::skip]
pub(super) const CONVENTION: Convention = Convention {
    integer_arguments: &[0, 1, 2, 3, 4, 5, 6, 7],
    kept_general: &[
        (19, "x19"), (20, "x20"), (21, "x21"), (22, "x22"), (23, "x23"), (24, "x24"), (25, "x25"), (26, "x26"),
        (27, "x27"), (28, "x28"), (29, "x29"),
    ],
    kept_vectors: &[8, 9, 10, 11, 12, 13, 14, 15],
    control: ("FPCR", u64::MAX),
    encode,
    raised: (|state| state.status, [0, 1, 2, 3, 4]),
    assemble,
};

fn encode(environment: &Environment, state: &mut State) {
    let rounding = match environment.rounding {
        Rounding::Nearest => 0,
        Rounding::Up => 1,
        Rounding::Down => 2,
        Rounding::TowardZero => 3,
    };
    state.control = rounding << 22 | u64::from(environment.flush) << 24;
    state.status = CONVENTION.flag_bits(environment.flags);
}

/// `x16`, which holds the address of the frame.
const BASE: u8 = 16;

macro_rules! at {
    ($($field:tt)*) => { offset_of!(Frame, $($field)*) as u32 };
}

fn assemble(frame: u64, _: Registers) -> (Vec<u8>, usize) {
    let mut code = Assembler::new(0);
    for number in (19..31u8).step_by(2) {
        dynasm!(code; .arch aarch64; stp X(number), X(number + 1), [sp, -16]!);
    }
    for number in (8..16u8).step_by(2) {
        dynasm!(code; .arch aarch64; stp D(number), D(number + 1), [sp, -16]!);
    }
    dynasm!(code; .arch aarch64; ldr x16, ->frame);
    swap_environment(
        &mut code,
        [at!(own_control), at!(own_status)],
        [at!(before.control), at!(before.status)],
    );
    prepare_stack(&mut code);
    for number in 0..32u8 {
        dynasm!(code; .arch aarch64; ldr Q(number), [x16, at!(before.vectors) + 64 * u32::from(number)]);
    }
    dynasm!(code; .arch aarch64; ldr x30, [x16, at!(entry)]);
    for number in (0..30).filter(|&number| number != BASE).chain([BASE]) {
        dynasm!(code; .arch aarch64; ldr X(number), [x16, at!(before.general) + 8 * u32::from(number)]);
    }
    dynasm!(code; .arch aarch64; blr x30);
    let resume = code.offset().0;
    leave(&mut code);
    dynasm!(code; .arch aarch64; .align 8; ->frame:; .u64 frame);
    (code.finalize().expect("every label is defined"), resume)
}

/// Stores FPCR and FPSR at two offsets in the frame, and loads them from two others.
fn swap_environment(code: &mut Assembler, old: [u32; 2], new: [u32; 2]) {
    for ((register, old), new) in [FPCR, FPSR].into_iter().zip(old).zip(new) {
        dynasm!(code; .arch aarch64; mrs x0, register; str x0, [x16, old]; ldr x0, [x16, new]; msr register, x0);
    }
}

fn prepare_stack(code: &mut Assembler) {
    dynasm!(code; .arch aarch64
        ; mov x0, sp
        ; str x0, [x16, at!(own_stack)]
        ; ldr x0, [x16, at!(stacked)]
        ; ldr x1, [x16, at!(stacked_bytes)]
        ; b >test
        ; again:
        ; ldr q0, [x0, x1]
        ; str q0, [sp, -16]!
        ; test:
        ; subs x1, x1, 16
        ; b.pl <again
        ; mov x0, sp
        ; str x0, [x16, at!(before.stack_pointer)]
        ; ldr x2, [x16, at!(junk)]
        ; movz x1, JUNK_STACK_BYTES
        ; again:
        ; stp x2, x2, [sp, -16]!
        ; subs x1, x1, 16
        ; b.ne <again
        ; mov sp, x0
    );
}

/// Records what the kernel left, and puts back what the trampoline's own caller counts on.
fn leave(code: &mut Assembler) {
    dynasm!(code; .arch aarch64; ldr x16, ->frame);
    for number in 0..30u8 {
        dynasm!(code; .arch aarch64; str X(number), [x16, at!(after.general) + 8 * u32::from(number)]);
    }
    for number in 8..16u8 {
        dynasm!(code; .arch aarch64; str D(number), [x16, at!(after.vectors) + 64 * u32::from(number)]);
    }
    dynasm!(code; .arch aarch64
        ; mov x0, sp
        ; str x0, [x16, at!(after.stack_pointer)]
        ; ldr x0, [x16, at!(own_stack)]
        ; mov sp, x0
    );
    swap_environment(code, [at!(after.control), at!(after.status)], [at!(own_control), at!(own_status)]);
    for number in (8..16u8).step_by(2).rev() {
        dynasm!(code; .arch aarch64; ldp D(number), D(number + 1), [sp], 16);
    }
    for number in (19..31u8).step_by(2).rev() {
        dynasm!(code; .arch aarch64; ldp X(number), X(number + 1), [sp], 16);
    }
    dynasm!(code; .arch aarch64; ret);
}
