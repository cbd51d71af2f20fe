//! The trampoline for the System V x86-64 convention.

#![expect(clippy::useless_conversion, reason = "`dynasm!` converts each operand that it is given")]

use std::mem::offset_of;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler, dynasm};
use iced_x86::{Code, Encoder, Instruction, MemoryOperand, Register};
use nc_dialects::{Environment, Rounding};

use super::{Convention, Frame, JUNK_STACK_BYTES, Registers, State};

type Assembler = VecAssembler<X64Relocation>;

pub(super) const CONVENTION: Convention = Convention {
    integer_arguments: &[7, 6, 2, 1, 8, 9],
    kept_general: &[(3, "rbx"), (5, "rbp"), (12, "r12"), (13, "r13"), (14, "r14"), (15, "r15")],
    kept_vectors: &[],
    // The low six bits record exceptions.
    control: ("MXCSR", 0xffc0),
    encode,
    raised: (|state| state.control, [0, 2, 3, 4, 5]),
    assemble,
};

fn encode(environment: &Environment, state: &mut State) {
    let rounding = match environment.rounding {
        Rounding::Nearest => 0,
        Rounding::Down => 1,
        Rounding::Up => 2,
        Rounding::TowardZero => 3,
    };
    let flush = if environment.flush { 0x8040 } else { 0 };
    state.control = 0x1f80 | rounding << 13 | flush | CONVENTION.flag_bits(environment.flags);
}

pub(super) const DIRECTION_FLAG: u64 = 1 << 10;
/// The bits of XINUSE that `vzeroupper` clears.
pub(super) const UPPER_HALVES: u64 = 1 << 2 | 1 << 6;

const STACK_POINTER: u8 = 4;
/// `r11`, which holds the address of the frame.
const BASE: u8 = 11;

macro_rules! at {
    ($($field:tt)*) => { offset_of!(Frame, $($field)*) as i32 };
}

fn assemble(frame: u64, registers: Registers) -> (Vec<u8>, usize) {
    let mut code = Assembler::new(0);
    for &(number, _) in CONVENTION.kept_general {
        dynasm!(code; .arch x64; push Rq(number));
    }
    dynasm!(code; .arch x64; mov r11, QWORD frame as i64; stmxcsr [r11 + at!(own_control)]; ldmxcsr [r11 + at!(before.control)]);
    prepare_stack(&mut code);
    load_vectors(&mut code, registers);
    if registers != Registers::Sse {
        dynasm!(code; .arch x64; cmp QWORD [r11 + at!(clean)], 0; je >keep; vzeroupper; keep:);
    }
    record_use(&mut code, registers, at!(before.in_use));
    // No register is left for the entry, so it waits in the red zone.
    dynasm!(code; .arch x64; mov rax, [r11 + at!(entry)]; mov [rsp - 16], rax);
    for number in (0..16).filter(|number| ![STACK_POINTER, BASE].contains(number)) {
        dynasm!(code; .arch x64; mov Rq(number), [r11 + at!(before.general) + 8 * i32::from(number)]);
    }
    dynasm!(code; .arch x64; mov r11, [r11 + at!(junk)]; call QWORD [rsp - 16]);
    let resume = code.offset().0;
    leave(&mut code, frame, registers);
    (code.finalize().expect("every label is defined"), resume)
}

fn prepare_stack(code: &mut Assembler) {
    dynasm!(code; .arch x64
        ; mov [r11 + at!(own_stack)], rsp
        ; and rsp, -16
        ; mov rsi, [r11 + at!(stacked)]
        ; mov rcx, [r11 + at!(stacked_bytes)]
        ; jmp >test
        ; again:
        ; push QWORD [rsi + rcx]
        ; test:
        ; sub rcx, 8
        ; jns <again
        ; mov [r11 + at!(before.stack_pointer)], rsp
        ; mov ecx, JUNK_STACK_BYTES as i32
        ; again:
        ; push QWORD [r11 + at!(junk)]
        ; sub ecx, 8
        ; jnz <again
        ; add rsp, JUNK_STACK_BYTES as i32
    );
}

/// Through iced, since dynasm has no AVX-512.
fn load_vectors(code: &mut Assembler, registers: Registers) {
    let (load, first, count, masks) = match registers {
        Registers::Avx512 { .. } => (Code::EVEX_Vmovups_zmm_k1z_zmmm512, Register::ZMM0, 32, 8),
        Registers::Avx { .. } => (Code::VEX_Vmovups_ymm_ymmm256, Register::YMM0, 16, 0),
        Registers::Sse | Registers::Neon => (Code::Movups_xmm_xmmm128, Register::XMM0, 16, 0),
    };
    let vectors = (0..count).map(|number| (load, first + number, at!(before.vectors) + 64 * number));
    let masks = (0..masks).map(|number| (Code::VEX_Kmovq_kr_km64, Register::K0 + number, at!(junk)));
    let mut encoder = Encoder::new(64);
    for (load, register, offset) in vectors.chain(masks) {
        Instruction::with2(load, register, MemoryOperand::with_base_displ(Register::R11, offset.into()))
            .and_then(|instruction| encoder.encode(&instruction, 0))
            .expect("the operands suit the instruction");
    }
    code.extend(encoder.take_buffer());
}

fn record_use(code: &mut Assembler, registers: Registers, offset: i32) {
    if let Registers::Avx { xinuse: true } | Registers::Avx512 { xinuse: true } = registers {
        dynasm!(code; .arch x64; mov ecx, 1; xgetbv; mov [r11 + offset], eax);
    }
}

/// Records what the kernel left, and puts back what the trampoline's own caller counts on.
fn leave(code: &mut Assembler, frame: u64, registers: Registers) {
    dynasm!(code; .arch x64; mov r11, QWORD frame as i64);
    for number in 0..16u8 {
        dynasm!(code; .arch x64; mov [r11 + at!(after.general) + 8 * i32::from(number)], Rq(number));
    }
    dynasm!(code; .arch x64
        ; mov [r11 + at!(after.stack_pointer)], rsp
        ; mov rsp, [r11 + at!(own_stack)]
        ; pushfq
        ; pop QWORD [r11 + at!(after.flags)]
        ; cld
        ; stmxcsr [r11 + at!(after.control)]
        ; ldmxcsr [r11 + at!(own_control)]
    );
    record_use(code, registers, at!(after.in_use));
    if registers != Registers::Sse {
        dynasm!(code; .arch x64; vzeroupper);
    }
    for &(number, _) in CONVENTION.kept_general.iter().rev() {
        dynasm!(code; .arch x64; pop Rq(number));
    }
    dynasm!(code; .arch x64; ret);
}
