//! Calls a function whose signature is known only at run time.

use std::ffi::c_void;
use std::io;

use nc_dialects::{Argument, Environment, Outcome, Signature, Status};

use super::fenced::{Fenced, Position};
use super::trampoline::{Trampoline, UpperHalves};
use super::{Process, ThisProcess};

/// Calls kernels, from a [`Jit`](super::Jit) or a loaded library, on copies of their arguments that lie
/// between unmapped pages. It keeps its memory from one call to the next.
pub struct Caller<P: ?Sized = ThisProcess> {
    trampoline: Trampoline,
    /// For the argument at each position.
    buffers: Vec<Option<Fenced>>,
    pub process: P,
}

impl Caller {
    pub fn new() -> io::Result<Caller> {
        Caller::within(ThisProcess::default())
    }
}

impl<P: Process> Caller<P> {
    pub fn within(mut process: P) -> io::Result<Caller<P>> {
        Ok(Caller { trampoline: Trampoline::new(&mut process)?, process, buffers: Vec::new() })
    }
}

impl<P: Process + ?Sized> Caller<P> {
    /// The modes and flags that the next call starts with, whatever this thread has. Each call leaves its flags here.
    pub fn environment(&mut self) -> &mut Environment {
        &mut self.trampoline.environment
    }

    /// It is an error if the kernel writes next to a buffer, or breaks the calling convention.
    ///
    /// # Safety
    /// `entry` must be a kernel with this signature that the process can run, and each buffer must be
    /// as long as its shape says, unless the kernel refuses the call.
    pub unsafe fn call(
        &mut self,
        entry: *const c_void,
        signature: &Signature,
        arguments: &[Argument],
        position: Position,
    ) -> io::Result<Outcome> {
        signature.accept(arguments).map_err(io::Error::other)?;
        let words = self.place(signature, arguments, position)?;
        // One call cannot show both that junk in the upper halves does no harm and that clean ones stay so.
        let upper_halves =
            if position == Position::PageStart { UpperHalves::Clean } else { UpperHalves::Junk };
        // SAFETY: the caller vouches for the kernel, and each pointer is to a copy of its buffer.
        let status =
            unsafe { self.trampoline.call(&mut self.process, entry, signature, &words, upper_halves)? };
        let mut arguments = arguments.to_vec();
        for ((argument, fenced), parameter) in
            arguments.iter_mut().zip(&self.buffers).zip(&signature.parameters)
        {
            if let (Argument::Buffer(bytes), Some(fenced)) = (argument, fenced) {
                let stray = || io::Error::other(format!("the kernel wrote outside `{}`", parameter.name));
                bytes.copy_from_slice(fenced.contents().ok_or_else(stray)?);
            }
        }
        Ok(Outcome { status, broken_range: None, arguments })
    }

    /// Calls with the bits of each value and the address of everything else, copying nothing.
    ///
    /// # Safety
    /// As for [`Caller::call`], and each address must be good for its whole array.
    pub unsafe fn call_with_words(
        &mut self,
        entry: *const c_void,
        signature: &Signature,
        words: &[u64],
    ) -> io::Result<Status> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.trampoline.call(&mut self.process, entry, signature, words, UpperHalves::Junk) }
    }

    /// Copies the buffers into fenced memory, and gives the word that passes each argument.
    fn place(
        &mut self,
        signature: &Signature,
        arguments: &[Argument],
        position: Position,
    ) -> io::Result<Vec<u64>> {
        self.buffers.resize_with(self.buffers.len().max(arguments.len()), || None);
        let mut addresses = vec![0; arguments.len()];
        for (number, (argument, parameter)) in arguments.iter().zip(&signature.parameters).enumerate() {
            let Argument::Buffer(bytes) = argument else { continue };
            let fenced = match self.buffers[number].take() {
                Some(fenced) if fenced.can_hold(bytes.len()) => fenced,
                _ => Fenced::new(&mut self.process, bytes.len())?,
            };
            // An odd number of elements, and a different one for each array.
            let skew = (2 * number + 1) * parameter.lane_type().bytes() as usize;
            addresses[number] = self.buffers[number].insert(fenced).fill(bytes, position, skew);
        }
        Ok(words(arguments, &addresses))
    }
}

/// What passes each argument, given the address of each buffer.
pub(super) fn words(arguments: &[Argument], addresses: &[u64]) -> Vec<u64> {
    let word = |(argument, &address): (&Argument, &u64)| match *argument {
        Argument::Scalar(bits) => bits,
        Argument::Buffer(_) | Argument::Null => address,
        Argument::Inside { buffer, offset } => addresses[buffer] + offset as u64,
    };
    arguments.iter().zip(addresses).map(word).collect()
}
