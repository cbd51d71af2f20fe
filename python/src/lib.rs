//! `nc._native`. Options cross as the words of a command line, and reports as text, so each is defined once.

mod arrays;
mod kernel;
mod plain;
mod tuning;

use std::ffi::OsString;

use nc::cli;
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use kernel::Kernel;

pyo3::create_exception!(nc, Error, PyException, "A fault in a program, its data or its files.");
pyo3::create_exception!(nc, CompileError, Error, "A fault in the source. The message quotes the lines.");
pyo3::create_exception!(nc, KernelError, Error, "A kernel has returned the `status` that this has.");

fn raise(error: nc::Error) -> PyErr {
    let message = error.to_string();
    let message = message.strip_prefix("error: ").unwrap_or(&message).to_owned();
    match error.fault {
        nc::Fault::Usage => PyValueError::new_err(message),
        _ if error.diagnostics.iter().any(|diagnostic| !diagnostic.labels.is_empty()) => {
            CompileError::new_err(message)
        }
        nc::Fault::Input => Error::new_err(message),
    }
}

/// The text, the JSON and the page.
type Forms = (String, String, String);

fn forms(report: cli::Report) -> Forms {
    (report.text, report.json.to_string(), report.html)
}

#[pyclass(frozen, module = "nc._native")]
struct Library(nc::Module);

#[pymethods]
impl Library {
    /// Also gives what the compiler has to say besides.
    #[staticmethod]
    fn compile(py: Python, words: Vec<OsString>) -> PyResult<(Library, Vec<String>)> {
        py.detach(|| cli::module(words)).map(|(module, asides)| (Library(module), asides)).map_err(raise)
    }

    #[staticmethod]
    #[allow(unsafe_code)]
    fn from_bytes(bytes: Vec<u8>, name: &str) -> PyResult<Library> {
        // SAFETY: to load a library is to trust it, as with `ctypes`.
        let module = unsafe { nc::Module::from_bytes(bytes) };
        module.map(Library).map_err(|cause| Error::new_err(format!("cannot load `{name}`: {cause}")))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.0.shared_object())
    }

    fn kernels(this: &Bound<Self>) -> PyResult<Vec<Kernel>> {
        this.get().0.kernels().iter().map(|kernel| Kernel::new(kernel, this)).collect()
    }

    fn check_report(&self) -> PyResult<Option<Forms>> {
        Ok(self
            .0
            .check_report()
            .map_err(raise)?
            .map(|report| (report.to_string(), report.json().to_string(), report.html())))
    }
}

/// Runs a command that makes a report.
#[pyfunction]
fn report(py: Python, words: Vec<OsString>) -> PyResult<Forms> {
    let is_interrupted = || Python::attach(|py| py.check_signals().is_err());
    let host = cli::Host { is_interrupted: Some(&is_interrupted), connect: Some(&tuning::connect) };
    py.detach(|| cli::report(words, &host)).map(forms).map_err(raise)
}

/// The `nc` command.
#[pyfunction]
fn main(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| cli::main(words, &cli::Host { is_interrupted: None, connect: Some(&tuning::connect) }))
}

#[pyfunction]
fn processor() -> String {
    nc::processor_name()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::tuning::Bench;
    #[pymodule_export]
    use super::{CompileError, Error, Kernel, KernelError, Library, main, processor, report};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
