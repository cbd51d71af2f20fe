//! One kernel as a loaded shared object, with the IR that it went through.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::Once;

use libloading::Library;
use nc::{Program, pipeline};
use nc_backend::{Caller, Position};
use nc_dialects::{Argument, Dialect, Function, Outcome, Target};
use tempfile::NamedTempFile;

pub struct Compiled {
    /// Each function that the interpreter can run, after the pass that made it.
    pub stages: Vec<(&'static str, Function)>,
    pub entry: *const c_void,
    /// Dropped before its file, since the loader would mistake a new file on the same inode for it.
    _library: Library,
    _file: NamedTempFile,
}

/// The targets that this processor can run, or those of them that `NC_TARGETS` lists.
pub fn targets() -> Vec<Target> {
    let wanted = std::env::var("NC_TARGETS").ok();
    let is_wanted = |name: &&str| {
        wanted.as_ref().map_or(*name != "native", |list| list.split(',').any(|item| item == *name))
    };
    nc_backend::TARGET_NAMES
        .into_iter()
        .filter(is_wanted)
        .filter_map(nc_backend::target)
        .filter(nc_backend::host_can_run)
        .collect()
}

impl Compiled {
    /// Compiles a program that has one kernel.
    pub fn new(mut program: Program, target: &Target) -> Result<Compiled, String> {
        let mut stages = vec![("the front end", program.module.kernels[0].clone())];
        let passes = program.run_observed(pipeline::PASSES, target, |pass, module, _| {
            let interpretable = module.kernels.iter().filter(|kernel| kernel.dialect != Dialect::Machine);
            stages.extend(interpretable.map(|kernel| (pass.name, kernel.clone())));
        });
        passes.map_err(|error| error.render(false))?;
        let bytes = nc::Library::new(&program, target).map_err(|error| error.render(false))?.shared_object();
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        // SAFETY: loading runs none of the library's code.
        let library = unsafe { Library::new(file.path()) }.unwrap();
        // SAFETY: the symbol is only taken as an address.
        let entry = *unsafe { library.get::<*const c_void>(&stages[0].1.signature.name) }.unwrap();
        Ok(Compiled { stages, entry, _library: library, _file: file })
    }

    /// If the call crashes, `label` is the last thing that the process prints.
    ///
    /// # Safety
    /// The interpreter must have run the kernel on these arguments without a fault.
    pub unsafe fn call(
        &self,
        caller: &mut Caller,
        arguments: &[Argument],
        position: Position,
        label: &str,
    ) -> Result<Outcome, String> {
        static HANDLERS: Once = Once::new();
        HANDLERS.call_once(|| {
            for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
                // SAFETY: the handler calls only functions that a handler may.
                unsafe { libc::signal(signal, report_crash as *const () as libc::sighandler_t) };
            }
        });
        RUNNING.set(label);
        // SAFETY: the entry is this kernel's, and the interpreter found its accesses within the buffers.
        let outcome = unsafe { caller.call(self.entry, &self.stages[0].1.signature, arguments, position) };
        RUNNING.set(NO_KERNEL);
        outcome.map_err(|error| error.to_string())
    }
}

const NO_KERNEL: &str = "outside any kernel";

thread_local! {
    static RUNNING: Cell<*const str> = const { Cell::new(NO_KERNEL) };
}

/// When this returns, the instruction faults again and ends the process.
extern "C" fn report_crash(signal: c_int) {
    // SAFETY: a label outlives the call that it describes, and `write` and `signal` are safe in a handler.
    unsafe {
        for text in ["\ncrashed: ", &*RUNNING.get(), "\n"] {
            libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len());
        }
        libc::signal(signal, libc::SIG_DFL);
    }
}
