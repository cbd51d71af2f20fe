//! Kernels inside other programs: loaded and called in place, or linked by Cargo.

mod arguments;
mod brevity;
mod cargo;
mod description;
mod frame;
mod wrappers;

use std::ffi::c_void;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use nc_backend::{DirectCall, Image, Jit};
use nc_dialects::{Signature, Status, Target};

use crate::call::is_size;
use crate::checks::whole_log;
use crate::{CheckReport, Error, Library, Options, Program, Result, describe, pipeline, quoted_list};
pub use arguments::{Arg, Number};
pub(crate) use brevity::brief_up_to;
pub use cargo::{BuildScript, build};
pub(crate) use description::Description;
pub use frame::Frame;

/// Kernels that are ready to call.
///
/// ```
/// let module = nc::Module::compile("kernel scale(n: size, a: f32, x: mut [f32; n]) { x[..] *= a; }")?;
/// let mut x = [1.0_f32, 2.0];
/// module.kernel("scale")?.call([3.0_f32.into(), (&mut x[..]).into()])?;
/// assert_eq!(x, [3.0, 6.0]);
/// # Ok::<(), nc::Error>(())
/// ```
#[derive(Clone)]
pub struct Module {
    kernels: Vec<Kernel>,
    /// The addresses of the functions that give logs.
    logs: Vec<usize>,
    code: Arc<Code>,
}

enum Code {
    Mapped(Jit, Box<Image>),
    Loaded(libloading::Library, Vec<u8>),
}

/// It keeps its code alive, and any number of threads may call it.
#[derive(Clone)]
pub struct Kernel {
    pub name: String,
    signature: Signature,
    /// By position: whether it is a size or a stride, which may follow from the arrays.
    sizes: Vec<bool>,
    brief_up_to: Option<i64>,
    entry: usize,
    places: Vec<usize>,
    _code: Arc<Code>,
}

impl Module {
    /// Compiles source text for this processor, in the default model.
    pub fn compile(source: &str) -> Result<Module> {
        let program = Program::from_source("source.nc".as_ref(), source, &Options::default())?;
        Module::new(program, &crate::target("native").expect("it is a target"))
    }

    /// Compiles a program on which no pass has run.
    pub fn new(mut program: Program, target: &Target) -> Result<Module> {
        crate::library::expect_host(target)?;
        program.run(pipeline::PASSES, target)?;
        let image = Library::new(&program, target)?.image;
        let jit = Jit::new(&image).map_err(|cause| Error::input(format!("cannot map the code: {cause}")))?;
        Module::of(Code::Mapped(jit, image.into()), &[Description::of(&program, target.name)])
            .map_err(Error::input)
    }

    /// Loads a shared object that nc has written, or that has been linked from its objects.
    ///
    /// # Safety
    /// The library's code runs in this process, and is trusted to match its description.
    #[allow(unsafe_code)]
    pub unsafe fn open(path: &Path) -> Result<Module> {
        let bytes = std::fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
        // SAFETY: the caller vouches for the file.
        unsafe { Module::from_bytes(bytes) }.map_err(|cause| Error::file("load", path, cause))
    }

    /// The same from the bytes of one. The error gives the cause.
    ///
    /// # Safety
    /// As for [`Module::open`].
    #[allow(unsafe_code)]
    pub unsafe fn from_bytes(bytes: Vec<u8>) -> std::result::Result<Module, String> {
        let descriptions = Description::parse(nc_backend::description_in(&bytes)?)?;
        // The loader would answer a path that it has seen with the old library, even if the file has been replaced.
        let mut copy = tempfile::Builder::new()
            .prefix("nc-")
            .suffix(".so")
            .tempfile()
            .map_err(|cause| cause.to_string())?;
        copy.write_all(&bytes).map_err(|cause| cause.to_string())?;
        // SAFETY: the caller vouches for the library.
        let library = unsafe { libloading::Library::new(copy.path()) };
        let library =
            library.map_err(|cause| std::error::Error::source(&cause).unwrap_or(&cause).to_string())?;
        Module::of(Code::Loaded(library, bytes), &descriptions)
    }

    #[allow(unsafe_code)]
    fn of(code: Code, descriptions: &[Description]) -> std::result::Result<Module, String> {
        let code = Arc::new(code);
        let entry = |symbol: &str| {
            let address = match &*code {
                Code::Mapped(jit, _) => jit.entry(symbol),
                Code::Loaded(library, _) => {
                    // SAFETY: only the address is taken.
                    unsafe { library.get::<*const c_void>(symbol) }.ok().map(|address| *address)
                }
            };
            address.map(|address| address as usize).ok_or_else(|| format!("it does not export `{symbol}`"))
        };
        let kernel = |described: &description::Kernel| {
            let signature = described.signature().ok_or("its description is damaged")?;
            let places = DirectCall::places(&signature)
                .map_err(|cause| format!("`{}` cannot be called: {cause}", described.name))?;
            let sizes =
                (0..signature.parameters.len()).map(|position| is_size(&signature, position)).collect();
            Ok(Kernel {
                name: described.name.clone(),
                brief_up_to: described.brief_up_to,
                entry: entry(&signature.name)?,
                places,
                signature,
                sizes,
                _code: code.clone(),
            })
        };
        let kernels = descriptions.iter().flat_map(|description| &description.kernels).map(kernel);
        let logs = descriptions.iter().filter_map(|description| description.log.as_deref()).map(entry);
        Ok(Module {
            kernels: kernels.collect::<std::result::Result<_, String>>()?,
            logs: logs.collect::<std::result::Result<_, _>>()?,
            code: code.clone(),
        })
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    pub fn kernel(&self, name: &str) -> Result<&Kernel> {
        let names = || quoted_list(self.kernels.iter().map(|kernel| &kernel.name[..]));
        let missing =
            || Error::usage(format!("there is no kernel `{name}`")).note(format!("the kernels: {}", names()));
        self.kernels.iter().find(|kernel| kernel.name == name).ok_or_else(missing)
    }

    /// The bytes of a library for [`Module::from_bytes`].
    pub fn shared_object(&self) -> Vec<u8> {
        match &*self.code {
            Code::Mapped(_, image) => nc_backend::shared_object(image),
            Code::Loaded(_, bytes) => bytes.clone(),
        }
    }

    /// What its floating-point checks have found so far. `None` if it has none.
    #[allow(unsafe_code)]
    pub fn check_report(&self) -> Result<Option<CheckReport>> {
        let mut report = CheckReport::default();
        for &log in &self.logs {
            // SAFETY: the header declares the function so.
            let log = unsafe { std::mem::transmute::<usize, extern "C" fn(*mut u8, u64) -> i32>(log) };
            let text = whole_log(|room| Result::Ok(log(room.as_mut_ptr(), room.len() as u64) as usize))?;
            report.add(&text).map_err(Error::internal)?;
        }
        Ok((!self.logs.is_empty()).then_some(report))
    }
}

impl Kernel {
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Whether the parameter at this position is a size or a stride.
    pub fn is_size(&self, position: usize) -> bool {
        self.sizes[position]
    }

    /// As the source writes it.
    pub fn parameter_type(&self, position: usize) -> String {
        describe::parameter_type(&self.signature.parameters[position], &describe::names(&self.signature))
    }

    /// Whether a call is sure to be over within milliseconds, if no size is larger than this.
    #[inline]
    pub fn is_brief_up_to(&self, size: i64) -> bool {
        self.brief_up_to.is_some_and(|limit| size <= limit)
    }

    /// # Safety
    /// There must be a word for each parameter, as a complete [`Frame`] has, and each address must be good for the whole array
    /// that the sizes describe.
    #[allow(unsafe_code)]
    #[inline]
    pub unsafe fn run(&self, words: &[u64]) -> Status {
        // SAFETY: the kernel keeps its code mapped, and tests the processor itself. The caller vouches for the arguments.
        unsafe { DirectCall::new(self.entry as *const c_void, &self.places, words).call() }
    }

    /// What a status other than `NC_OK` means.
    pub fn failure(&self, status: Status) -> Error {
        crate::call::status_error(&self.signature, status)
    }
}
