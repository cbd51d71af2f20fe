//! Runs compiled kernels in this process.

#![allow(unsafe_code)]

mod caller;
mod direct;
mod fenced;
mod process;
#[cfg(test)]
pub(crate) mod tests;
mod trampoline;

use std::ffi::{CStr, CString, c_void};
use std::io;

use memmap2::{Mmap, MmapMut};
use nc_dialects::{Argument, Outcome, Signature, THREAD_FUNCTIONS};

pub use caller::Caller;
pub use direct::DirectCall;
pub use fenced::Position;
pub use process::{FENCE, Pages, Process, ThisProcess};
pub use trampoline::Registers;

use crate::image::{IMPORT_BYTES, Placement, THREAD_LIBRARY};
use crate::{IMAGE_ALIGNMENT, Image, Symbol};

/// An image in executable memory.
pub struct Jit {
    memory: Mmap,
    kernels: Vec<Symbol>,
}

impl Jit {
    pub fn new(image: &Image) -> io::Result<Jit> {
        let data = image.code.len().next_multiple_of(IMAGE_ALIGNMENT);
        let imports = (data + image.data.len()).next_multiple_of(IMPORT_BYTES);
        let state = (imports + image.imports.len() * IMPORT_BYTES).next_multiple_of(FENCE);
        // QEMU refuses an `mprotect` of no bytes.
        let state_bytes = image.state_bytes.max(1);
        let mut memory = MmapMut::map_anon(state + state_bytes)?;
        memory[..image.code.len()].copy_from_slice(&image.placed_code(Placement {
            code: 0,
            data,
            imports,
            state,
        }));
        memory[data..][..image.data.len()].copy_from_slice(&image.data);
        for (slot, name) in memory[imports..].chunks_mut(IMPORT_BYTES).zip(&image.imports) {
            slot.copy_from_slice(&resolve(name)?.to_le_bytes());
        }
        let (writable, memory) = (memory[state..].as_mut_ptr(), process::executable(memory)?);
        // SAFETY: these pages are the end of the mapping, and only the image's code reads or writes them.
        if unsafe { libc::mprotect(writable.cast(), state_bytes, libc::PROT_READ | libc::PROT_WRITE) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Jit { memory, kernels: image.kernels.clone() })
    }

    /// The address of a kernel, which is good for as long as `self` lives.
    pub fn entry(&self, name: &str) -> Option<*const c_void> {
        let symbol = self.kernels.iter().find(|symbol| symbol.name == name)?;
        Some(self.memory[symbol.offset..].as_ptr().cast())
    }

    /// Calls the kernel that `signature` names. To make many calls, keep a [`Caller`].
    ///
    /// # Safety
    /// As for [`Caller::call`].
    pub unsafe fn call(&self, signature: &Signature, arguments: &[Argument]) -> io::Result<Outcome> {
        // SAFETY: the caller vouches for the code and the arguments, and `self` keeps the code mapped.
        unsafe { Caller::new()?.call(self.entry_of(signature)?, signature, arguments, Position::PageEnd) }
    }

    /// The same on the buffers themselves, with no copies and no fences.
    ///
    /// # Safety
    /// As for [`Caller::call`].
    pub unsafe fn call_in_place(
        &self,
        signature: &Signature,
        mut arguments: Vec<Argument>,
    ) -> io::Result<Outcome> {
        signature.accept(&arguments).map_err(io::Error::other)?;
        let address = |argument: &mut Argument| match argument {
            Argument::Buffer(bytes) => bytes.as_mut_ptr().expose_provenance() as u64,
            _ => 0,
        };
        let addresses: Vec<u64> = arguments.iter_mut().map(address).collect();
        let words = caller::words(&arguments, &addresses);
        // SAFETY: as above, and the buffers outlive the call.
        let status = unsafe { Caller::new()?.call_with_words(self.entry_of(signature)?, signature, &words)? };
        Ok(Outcome { status, broken_range: None, arguments })
    }

    fn entry_of(&self, signature: &Signature) -> io::Result<*const c_void> {
        let missing = || io::Error::other(format!("there is no kernel `{}`", signature.name));
        self.entry(&signature.name).ok_or_else(missing)
    }
}

/// The address that the dynamic loader would give an import.
fn resolve(name: &str) -> io::Result<u64> {
    let (library, owner) = match THREAD_FUNCTIONS.contains(&name) {
        true => (thread_library()?, THREAD_LIBRARY),
        false => (libc::RTLD_DEFAULT, "the C library"),
    };
    let symbol = CString::new(name)?;
    // SAFETY: the name is a C string that outlives the call.
    let address = unsafe { libc::dlsym(library, symbol.as_ptr()) };
    if address.is_null() {
        Err(io::Error::other(format!("{owner} has no `{name}`")))
    } else {
        Ok(address as u64)
    }
}

/// It is never closed, since idle threads wait inside it.
fn thread_library() -> io::Result<*mut c_void> {
    let name = CString::new(THREAD_LIBRARY)?;
    // SAFETY: the name is a C string that outlives the call, and the runtime may be loaded at any time.
    let library = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW) };
    if !library.is_null() {
        return Ok(library);
    }
    // SAFETY: after a failure, this gives a C string that lasts until the thread's next such call.
    let cause = unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy();
    Err(io::Error::other(format!(
        "`parallel for` needs the OpenMP runtime, which Debian calls `libgomp1`: {cause}"
    )))
}
