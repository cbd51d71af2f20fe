//! Passes any list of arguments as the C calling convention says. Every bit that the convention leaves
//! unspecified holds junk, so that code which counts on it fails here rather than for a user, and all that
//! the convention promises the caller is checked afterwards.
//!
//! The code only loads and stores a [`Frame`], whose address is built into it. So it trusts no register
//! that a kernel hands back, and it can be made here for a process of another architecture.

mod aarch64;
mod x86;

use std::ffi::c_void;
use std::io;

use nc_dialects::{Environment, Flags, Signature, Status};

use super::{FENCE, Pages, Process};

const JUNK: u64 = 0xdbdb_dbdb_dbdb_dbdb;

/// How much of the stack that the kernel will use is filled with junk first.
const JUNK_STACK_BYTES: u32 = 2048;

/// On both architectures.
const FLOAT_ARGUMENTS: usize = 8;

/// The vector registers that a processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Registers {
    Sse,
    /// With `xinuse`, the processor can tell whether the upper halves are clean.
    Avx {
        xinuse: bool,
    },
    Avx512 {
        xinuse: bool,
    },
    Neon,
}

impl Registers {
    #[cfg(target_arch = "x86_64")]
    pub fn of_host() -> Registers {
        let xinuse = || std::arch::x86_64::__cpuid_count(0xd, 1).eax & 1 << 2 != 0;
        if is_x86_feature_detected!("avx512bw") {
            Registers::Avx512 { xinuse: xinuse() }
        } else if is_x86_feature_detected!("avx") {
            Registers::Avx { xinuse: xinuse() }
        } else {
            Registers::Sse
        }
    }

    #[cfg(target_arch = "aarch64")]
    pub fn of_host() -> Registers {
        Registers::Neon
    }
}

/// What the bits of x86's vector registers above the first 128 hold when the kernel starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UpperHalves {
    Junk,
    Clean,
}

#[repr(C)]
struct Frame {
    entry: u64,
    /// The address of the arguments that find no register, and their bytes: a multiple of 16.
    stacked: u64,
    stacked_bytes: u64,
    /// Not zero for [`UpperHalves::Clean`].
    clean: u64,
    junk: u64,
    /// The trampoline's own stack pointer.
    own_stack: u64,
    /// Its own [`State::control`] and [`State::status`].
    own_control: u64,
    own_status: u64,
    before: State,
    after: State,
}

/// The trampoline loads the registers before the call, and records all else.
#[repr(C, align(16))]
struct State {
    vectors: [[u64; 8]; 32],
    stack_pointer: u64,
    /// MXCSR or FPCR.
    control: u64,
    /// FPSR.
    status: u64,
    /// RFLAGS.
    flags: u64,
    /// XINUSE.
    in_use: u64,
    general: [u64; 32],
}

/// What differs between the architectures. Registers go by their numbers.
struct Convention {
    integer_arguments: &'static [usize],
    kept_general: &'static [(u8, &'static str)],
    /// Only their low 64 bits are kept.
    kept_vectors: &'static [usize],
    /// The name of the floating-point control register, and the bits of it that are kept.
    control: (&'static str, u64),
    /// Sets the modes and the flags in a state.
    encode: fn(&Environment, &mut State),
    /// Where a state has its flags, and the bit for each of [`Flags::NAMED`].
    raised: (fn(&State) -> u64, [u32; 5]),
    /// The code for a frame at this address, and the offset to which the kernel returns.
    assemble: fn(u64, Registers) -> (Vec<u8>, usize),
}

pub(super) struct Trampoline {
    convention: &'static Convention,
    start: u64,
    resume: u64,
    frame: Pages,
    stacked: Pages,
    /// What the next call starts in. Each call leaves its flags here.
    pub environment: Environment,
}

impl Trampoline {
    pub fn new(process: &mut (impl Process + ?Sized)) -> io::Result<Trampoline> {
        let registers = process.registers();
        let convention = if registers == Registers::Neon { &aarch64::CONVENTION } else { &x86::CONVENTION };
        let (frame, stacked) = (process.map(FENCE)?, process.map(FENCE)?);
        let (code, resume) = (convention.assemble)(frame.address, registers);
        let start = process.install(&code)?;
        let mut trampoline = Trampoline {
            convention,
            start,
            resume: start + resume as u64,
            frame,
            stacked,
            environment: Environment::default(),
        };
        trampoline.frame().junk = JUNK;
        trampoline.frame().before.vectors = [[JUNK; 8]; 32];
        Ok(trampoline)
    }

    /// # Safety
    /// `entry` must be a C function in the process that returns `int` and is safe to call with these words.
    pub unsafe fn call(
        &mut self,
        process: &mut (impl Process + ?Sized),
        entry: *const c_void,
        signature: &Signature,
        words: &[u64],
        upper_halves: UpperHalves,
    ) -> io::Result<Status> {
        let stacked = self.load_registers(signature, words);
        if stacked.len() > self.stacked.len() {
            self.stacked = process.map(stacked.len().next_multiple_of(FENCE))?;
        }
        self.stacked[..stacked.len()].copy_from_slice(&stacked);
        let (address, convention, environment) = (self.stacked.address, self.convention, self.environment);
        let frame = self.frame();
        (convention.encode)(&environment, &mut frame.before);
        (frame.entry, frame.stacked, frame.stacked_bytes) = (entry as u64, address, stacked.len() as u64);
        frame.clean = (upper_halves == UpperHalves::Clean).into();
        // SAFETY: the frame describes the call that the caller vouches for.
        unsafe { process.run(self.start, self.resume)? };
        let Frame { before, after, .. } = self.frame();
        let (breach, status) = (convention.breach(before, after), Status(after.general[0] as i32));
        self.environment.flags = convention.flags(after);
        match breach {
            Some(breach) => Err(io::Error::other(format!("the kernel {breach}"))),
            None => Ok(status),
        }
    }

    /// Gives the bytes of the arguments that go on the stack.
    fn load_registers(&mut self, signature: &Signature, words: &[u64]) -> Vec<u8> {
        let mut integers = self.convention.integer_arguments.iter();
        let mut floats = 0..FLOAT_ARGUMENTS;
        let state = &mut self.frame().before;
        // Each differs, so that two which are restored to each other's places show.
        for number in 0..32 {
            state.general[number] = JUNK ^ number as u64;
            state.vectors[number][0] = JUNK ^ (32 + number as u64);
        }
        let mut stacked = Vec::new();
        for (parameter, bits) in signature.parameters.iter().zip(words) {
            let scalar = parameter.ir_type().scalar;
            let word = bits | JUNK & !scalar.unsigned().all_ones();
            let register = if scalar.is_float() {
                floats.next().map(|number| &mut state.vectors[number][0])
            } else {
                integers.next().map(|&number| &mut state.general[number])
            };
            match register {
                Some(register) => *register = word,
                None => stacked.extend(word.to_le_bytes()),
            }
        }
        stacked.resize(stacked.len().next_multiple_of(16), JUNK as u8);
        stacked
    }

    fn frame(&mut self) -> &mut Frame {
        // SAFETY: the pages are aligned and larger than a frame, for which any bits will do.
        unsafe { &mut *self.frame.as_mut_ptr().cast() }
    }
}

impl Convention {
    fn flags(&self, state: &State) -> Flags {
        let (register, places) = self.raised;
        let each = Flags::NAMED.into_iter().zip(places);
        each.fold(Flags::NONE, |all, ((flag, _), place)| all | flag.when(register(state) >> place & 1 != 0))
    }

    fn flag_bits(&self, flags: Flags) -> u64 {
        let each = Flags::NAMED.into_iter().zip(self.raised.1);
        each.map(|((flag, _), place)| u64::from(flags.has(flag)) << place).sum()
    }

    /// The first promise that a call has not kept.
    fn breach(&self, before: &State, after: &State) -> Option<String> {
        let general =
            self.kept_general.iter().find(|&&(k, _)| before.general[k as usize] != after.general[k as usize]);
        let vector = self.kept_vectors.iter().find(|&&k| before.vectors[k][0] != after.vectors[k][0]);
        let (control, control_bits) = self.control;
        let is_dirty = |state: &State| state.in_use & x86::UPPER_HALVES != 0;
        Some(if before.stack_pointer != after.stack_pointer {
            "did not keep the stack pointer".into()
        } else if let Some((_, name)) = general {
            format!("did not keep {name}")
        } else if let Some(number) = vector {
            format!("did not keep d{number}")
        } else if (before.control ^ after.control) & control_bits != 0 {
            format!("did not keep {control}")
        } else if after.flags & x86::DIRECTION_FLAG != 0 {
            "left the direction flag set".into()
        } else if is_dirty(after) && !is_dirty(before) {
            "returned without `vzeroupper`".into()
        } else {
            return None;
        })
    }
}
