//! A shared object, and the process in which each thread calls its kernels.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::c_void;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use nc_backend::{Caller, Image, Pages, Position, Process};
use nc_dialects::{Argument, Environment, Outcome, Signature, Status, Target};
use tempfile::NamedTempFile;

use crate::Processor;
use crate::child::Child;
use crate::guarded::Guarded;

pub struct Loaded {
    file: NamedTempFile,
    /// No other has the same.
    number: u64,
    processor: Processor,
}

impl Loaded {
    /// `None` if the target cannot run here: see [`Processor::for_target`].
    pub fn new(image: &Image, target: &Target) -> Option<Loaded> {
        Loaded::on(Processor::for_target(target)?, &nc_backend::shared_object(image))
    }

    /// `None` if the processor is not [available](Processor::is_available).
    pub fn on(processor: Processor, shared_object: &[u8]) -> Option<Loaded> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let mut file = processor.is_available().then(NamedTempFile::new)?.unwrap();
        file.write_all(shared_object).unwrap();
        Some(Loaded { file, number: COUNT.fetch_add(1, Ordering::Relaxed), processor })
    }

    /// Calls the kernel that `signature` names, as [`Caller::call`] does. A crash is an error too.
    ///
    /// # Safety
    /// On the host, a wrong kernel can write anywhere in this process. So the signature must be the
    /// kernel's, and the arguments such that a right kernel would keep to them.
    pub unsafe fn call(
        &self,
        signature: &Signature,
        arguments: &[Argument],
        position: Position,
    ) -> Result<Outcome, String> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.call_in(signature, arguments, position, &mut Environment::default()) }
    }

    /// As [`Loaded::call`], for a caller with these modes, whose flags it raises.
    ///
    /// # Safety
    /// As for [`Loaded::call`].
    pub unsafe fn call_in(
        &self,
        signature: &Signature,
        arguments: &[Argument],
        position: Position,
        environment: &mut Environment,
    ) -> Result<Outcome, String> {
        // QEMU 7.2 reads 16 bytes for some operands of 8, such as that of `cvtdq2pd`.
        let reads_too_far = self.processor != Processor::Host && self.processor.architecture() == "x86_64";
        let position =
            if reads_too_far && position == Position::PageEnd { Position::Misaligned } else { position };
        self.with(signature, |caller, entry| {
            *caller.environment() = *environment;
            // SAFETY: the caller's promise is the same.
            let outcome = unsafe { caller.call(entry, signature, arguments, position) };
            *environment = std::mem::take(caller.environment());
            outcome
        })
    }

    /// Calls with the arrays at each [`Position`], and demands that `is_right` accepts each outcome.
    ///
    /// # Safety
    /// As for [`Loaded::call`].
    pub unsafe fn check(
        &self,
        signature: &Signature,
        arguments: &[Argument],
        is_right: impl Fn(&Outcome) -> Result<(), String>,
    ) -> Result<(), String> {
        Position::ALL.into_iter().try_for_each(|position| {
            // SAFETY: the caller's promise is the same.
            let outcome = unsafe { self.call(signature, arguments, position) };
            outcome
                .and_then(|outcome| is_right(&outcome))
                .map_err(|problem| format!("{problem}, with arrays at {position:?}"))
        })
    }

    /// Calls with the words that `prepare` makes, for arrays that are too large to copy. It is given zeroed
    /// pages of each of these lengths, which are returned as the kernel left them.
    ///
    /// # Safety
    /// As for [`Loaded::call`].
    pub unsafe fn call_in_place(
        &self,
        signature: &Signature,
        lengths: &[usize],
        prepare: impl FnOnce(&mut [Pages]) -> Vec<u64>,
    ) -> Result<(Status, Vec<Pages>), String> {
        self.with(signature, |caller, entry| {
            let map = |bytes: &usize| caller.process.map(bytes.next_multiple_of(nc_backend::FENCE));
            let mut pages = lengths.iter().map(map).collect::<io::Result<Vec<Pages>>>()?;
            // SAFETY: the caller's promise is the same.
            Ok((unsafe { caller.call_with_words(entry, signature, &prepare(&mut pages))? }, pages))
        })
    }

    fn with<T>(
        &self,
        signature: &Signature,
        call: impl FnOnce(&mut Caller<dyn Loader>, *const c_void) -> io::Result<T>,
    ) -> Result<T, String> {
        thread_local! {
            static SESSIONS: RefCell<HashMap<Processor, Session>> = RefCell::default();
        }
        let attempt = SESSIONS.with_borrow_mut(|sessions| {
            // It is put back only after a success, since an error may have ended a child.
            let mut session =
                sessions.remove(&self.processor).map_or_else(|| Session::new(self.processor), Ok)?;
            let entry = session.entry(self, &signature.name)?;
            let result = call(&mut session.caller, entry)?;
            sessions.insert(self.processor, session);
            Ok(result)
        });
        attempt.map_err(|error: io::Error| error.to_string())
    }
}

/// A process that holds one shared object at a time.
pub(crate) trait Loader: Process {
    fn open(&mut self, library: &Path) -> io::Result<()>;

    /// Null if the library has no such symbol.
    fn find(&mut self, symbol: &str) -> io::Result<*const c_void>;
}

struct Session {
    caller: Box<Caller<dyn Loader>>,
    /// The number of the open library.
    library: Option<u64>,
    entries: HashMap<String, *const c_void>,
}

impl Session {
    fn new(processor: Processor) -> io::Result<Session> {
        let caller: Box<Caller<dyn Loader>> = if processor == Processor::Host {
            Box::new(Caller::within(Guarded::new()?)?)
        } else {
            Box::new(Caller::within(Child::start(processor)?)?)
        };
        Ok(Session { caller, library: None, entries: HashMap::new() })
    }

    fn entry(&mut self, library: &Loaded, name: &str) -> io::Result<*const c_void> {
        if self.library.replace(library.number) != Some(library.number) {
            self.caller.process.open(library.file.path())?;
            self.entries.clear();
        }
        if !self.entries.contains_key(name) {
            self.entries.insert(name.into(), self.caller.process.find(name)?);
        }
        let entry = Some(self.entries[name]).filter(|entry| !entry.is_null());
        entry.ok_or_else(|| io::Error::other(format!("there is no kernel `{name}`")))
    }
}
