//! Passes any list of arguments as the System V x86-64 convention says. Every bit that the convention
//! leaves unspecified holds junk, so that code which counts on it fails here rather than for a user.

use std::ffi::c_void;
use std::io;
use std::mem::offset_of;

use dynasmrt::x64::{Assembler, Rq};
use dynasmrt::{DynasmApi, DynasmLabelApi, ExecutableBuffer, dynasm};
use nc_dialects::{Scalar, Status};

const JUNK: u64 = 0xdbdb_dbdb_dbdb_dbdb;

const INTEGER_ARGUMENTS: [Rq; 6] = [Rq::RDI, Rq::RSI, Rq::RDX, Rq::RCX, Rq::R8, Rq::R9];
const FLOAT_ARGUMENTS: usize = 8;
/// Besides `rbp` and `rsp`, without which the trampoline could not return.
const KEPT: [Rq; 5] = [Rq::RBX, Rq::R12, Rq::R13, Rq::R14, Rq::R15];

/// What the trampoline works from.
#[repr(C)]
struct Frame {
    entry: *const c_void,
    integers: [u64; INTEGER_ARGUMENTS.len()],
    /// The low half of each `xmm` register.
    floats: [u64; 16],
    /// Put in the registers that a function must keep, and read back after the call.
    kept: [u64; KEPT.len()],
    stack: *const u64,
    /// An even number, to keep the stack aligned.
    stack_words: usize,
}

pub(super) struct Trampoline(ExecutableBuffer);

impl Trampoline {
    pub fn new() -> io::Result<Trampoline> {
        if !cfg!(target_arch = "x86_64") {
            return Err(io::Error::other("compiled kernels can only be called on x86-64"));
        }
        let mut code = Assembler::new()?;
        assemble(&mut code);
        Ok(Trampoline(code.finalize().expect("nothing else holds the buffer")))
    }

    /// # Safety
    /// `entry` must be a C function that returns `int` and is safe to call with these arguments.
    pub unsafe fn call(
        &self,
        entry: *const c_void,
        arguments: impl Iterator<Item = (Scalar, u64)>,
    ) -> io::Result<Status> {
        let (mut integers, mut floats) = ([JUNK; INTEGER_ARGUMENTS.len()], [JUNK; 16]);
        let mut free = [integers.iter_mut(), floats[..FLOAT_ARGUMENTS].iter_mut()];
        let mut stack = Vec::new();
        for (scalar, bits) in arguments {
            let word = bits | JUNK & !scalar.unsigned().all_ones();
            match free[usize::from(scalar.is_float())].next() {
                Some(register) => *register = word,
                None => stack.push(word),
            }
        }
        stack.resize(stack.len().next_multiple_of(2), JUNK);
        let kept = KEPT.map(|register| JUNK ^ register as u64);
        let mut frame =
            Frame { entry, integers, floats, kept, stack: stack.as_ptr(), stack_words: stack.len() };
        // SAFETY: the buffer starts with the function that `assemble` makes, which has this type and
        // touches only the frame and its stack words. The caller vouches for `entry`.
        let status = unsafe {
            let trampoline: extern "C" fn(*mut Frame) -> i32 = std::mem::transmute(self.0.as_ptr());
            trampoline(&mut frame)
        };
        match (0..KEPT.len()).find(|&k| frame.kept[k] != kept[k]) {
            Some(k) => Err(io::Error::other(format!("the kernel did not keep {:?}", KEPT[k]))),
            None => Ok(Status(status)),
        }
    }
}

#[expect(clippy::useless_conversion, reason = "`dynasm!` converts each operand that it is given")]
fn assemble(code: &mut Assembler) {
    let word = |field: usize, position: usize| (field + 8 * position) as i32;
    // The return address, `rbp`, the frame's address and the five kept registers leave the stack aligned.
    dynasm!(code; .arch x64; push rbp; mov rbp, rsp; push rdi; mov rax, rdi);
    for (position, register) in KEPT.into_iter().enumerate() {
        dynasm!(code; .arch x64; push Rq(register); mov Rq(register), [rax + word(offset_of!(Frame, kept), position)]);
    }
    dynasm!(code; .arch x64
        ; mov rsi, [rax + word(offset_of!(Frame, stack), 0)]
        ; mov rcx, [rax + word(offset_of!(Frame, stack_words), 0)]
        ; jmp >test
        ; again:
        ; push QWORD [rsi + rcx * 8]
        ; test:
        ; dec rcx
        ; jns <again
    );
    for register in 0..16u8 {
        dynasm!(code; .arch x64; movq Rx(register), QWORD [rax + word(offset_of!(Frame, floats), register.into())]);
    }
    for (position, register) in INTEGER_ARGUMENTS.into_iter().enumerate() {
        dynasm!(code; .arch x64; mov Rq(register), [rax + word(offset_of!(Frame, integers), position)]);
    }
    dynasm!(code; .arch x64; call QWORD [rax + word(offset_of!(Frame, entry), 0)]; mov rdi, [rbp - 8]);
    for (position, register) in KEPT.into_iter().enumerate() {
        let saved = -word(16, position);
        dynasm!(code; .arch x64
            ; mov [rdi + word(offset_of!(Frame, kept), position)], Rq(register)
            ; mov Rq(register), [rbp + saved]
        );
    }
    dynasm!(code; .arch x64; leave; ret);
}
