//! Where kernels run: the little that a [`Caller`](super::Caller) needs from a process.

use std::io;
use std::ops::{Deref, DerefMut, Range};

use dynasmrt::cache_control;
use memmap2::{Mmap, MmapMut};

use super::Registers;

/// The bytes that nothing may touch at each end of [`Pages`]: a whole number of pages on any system.
pub const FENCE: usize = 1 << 16;

/// This process, or another that shares memory with it.
pub trait Process {
    fn registers(&self) -> Registers;

    /// Zeros between two fences. `bytes` is a multiple of [`FENCE`].
    fn map(&mut self, bytes: usize) -> io::Result<Pages>;

    /// Makes a copy of the trampoline executable, and gives its address.
    fn install(&mut self, code: &[u8]) -> io::Result<u64>;

    /// Calls the trampoline at `start`. To abandon the kernel, jump to `resume` with any registers.
    ///
    /// # Safety
    /// The trampoline's frame must describe a call that is safe to make.
    unsafe fn run(&mut self, start: u64, resume: u64) -> io::Result<()>;
}

/// Memory that both this process and the kernel can reach.
pub struct Pages {
    pub memory: MmapMut,
    /// The part of `memory` that the kernel may touch.
    pub usable: Range<usize>,
    /// Where the kernel finds that part.
    pub address: u64,
}

impl Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.memory[self.usable.clone()]
    }
}

impl DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.memory[self.usable.clone()]
    }
}

#[derive(Default)]
pub struct ThisProcess {
    trampoline: Option<Mmap>,
}

impl Process for ThisProcess {
    fn registers(&self) -> Registers {
        Registers::of_host()
    }

    fn map(&mut self, bytes: usize) -> io::Result<Pages> {
        let mut memory = MmapMut::map_anon(bytes + 2 * FENCE)?;
        let start = memory.as_mut_ptr();
        for offset in [0, FENCE + bytes] {
            // SAFETY: these are whole pages of the mapping, and nothing reads or writes them afterwards.
            if unsafe { libc::mprotect(start.add(offset).cast(), FENCE, libc::PROT_NONE) } != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(Pages { memory, usable: FENCE..FENCE + bytes, address: start as u64 + FENCE as u64 })
    }

    fn install(&mut self, code: &[u8]) -> io::Result<u64> {
        let mut memory = MmapMut::map_anon(code.len())?;
        memory.copy_from_slice(code);
        Ok(self.trampoline.insert(executable(memory)?).as_ptr() as u64)
    }

    unsafe fn run(&mut self, start: u64, _resume: u64) -> io::Result<()> {
        // SAFETY: the trampoline is a C function of this type, and the caller vouches for what it calls.
        unsafe { std::mem::transmute::<*const u8, extern "C" fn()>(start as *const u8)() };
        Ok(())
    }
}

/// On AArch64, instructions are fetched through a cache that does not see stores by itself.
pub(super) fn executable(memory: MmapMut) -> io::Result<Mmap> {
    let code = memory.make_exec()?;
    cache_control::synchronize_icache(&code);
    cache_control::prepare_for_execution(&code);
    Ok(code)
}
