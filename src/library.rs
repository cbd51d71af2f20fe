//! Machine code, to save as a shared library or an object, or to call in this process.

use std::io::Write;
use std::path::Path;

use nc_backend::{Image, Jit};
use nc_dialects::{Outcome, Target};

use crate::embed::Description;
use crate::header::HEADER_MARK;
use crate::output::is_foreign;
use crate::precision::{as_tuned, as_written};
use crate::{Call, Error, FileMode, Outputs, Program, Result};

/// The code of a [`Program`] that has been through every pass.
pub struct Library<'p> {
    pub image: Image,
    program: &'p Program,
    target: &'p Target,
}

/// The kinds of file that hold machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// A shared object, for the dynamic loader.
    Shared,
    /// A relocatable object, for a linker.
    Static,
}

impl<'p> Library<'p> {
    /// Encodes a program that was compiled for `target`.
    pub fn new(program: &'p Program, target: &'p Target) -> Result<Library<'p>> {
        program.kernels()?;
        let mut functions = program.versions();
        if program.watching.is_some() {
            functions.to_mut().splice(..0, program.support()?);
        }
        let image = nc_backend::encode(&functions).map_err(|errors| program.error(errors))?;
        Ok(Library {
            image: Image {
                files: program.file_lines(),
                description: Description::of(program, target.name).line(),
                ..image
            },
            program,
            target,
        })
    }

    /// The bytes of the ELF shared object.
    pub fn shared_object(&self) -> Vec<u8> {
        nc_backend::shared_object(&self.image)
    }

    /// The bytes of the ELF relocatable object.
    pub fn relocatable_object(&self) -> Vec<u8> {
        nc_backend::relocatable_object(&self.image)
    }

    /// Writes the code and its header. If either cannot be written, both stay as they were.
    pub fn save(&self, linkage: Linkage, library: &Path, header: Option<&Path>) -> Result<()> {
        self.program.check_symbols()?;
        let (mode, bytes) = match linkage {
            Linkage::Shared => (FileMode::Executable, self.shared_object()),
            Linkage::Static => (FileMode::Data, self.relocatable_object()),
        };
        let mut outputs = Outputs::new(self.program.source_paths());
        outputs.add(library, mode, |file| file.write_all(&bytes))?;
        if let Some(path) = header {
            if is_foreign(path, HEADER_MARK) {
                return Err(Error::file("write", path, "that would replace a header that nc did not write")
                    .help("move it away, or give the library another name or directory with `-o`"));
            }
            let text = self.program.header(self.target)?;
            outputs.add(path, FileMode::Data, |file| file.write_all(text.as_bytes()))?;
        }
        outputs.commit()
    }

    /// Maps the code and calls one of its kernels. The call has the types of the source, even if tuning has changed those.
    pub fn call(&self, call: &Call) -> Result<Outcome> {
        self.call_and_log(&mut call.clone()).map(|(outcome, _)| outcome)
    }

    /// As [`Library::call`], with the log of the floating-point checks if there are any. The arrays move from the call
    /// to the outcome, and are not copied.
    #[allow(unsafe_code)]
    pub fn call_and_log(&self, call: &mut Call) -> Result<(Outcome, Option<String>)> {
        let (arguments, signature) = (call.take_arguments(), call.signature());
        let kernel = self.program.kernel(Some(&signature.name))?;
        if as_written(&kernel.signature).parameters != signature.parameters
            || kernel.layout.target != nc_backend::levels(self.target)[0].name
        {
            return Err(Error::usage(format!(
                "`{}` was compiled for other parameters or another target",
                signature.name
            )));
        }
        expect_host(self.target).map_err(|error| error.help("or use `--interpret`"))?;
        let outcome = Jit::new(&self.image).and_then(|jit| {
            // SAFETY: the code has this signature and suits this processor, and a `Call` makes each buffer as long as its shape says.
            let run = |arguments| unsafe { jit.call_in_place(&kernel.signature, arguments) };
            let outcome = match kernel.signature.retyped.is_empty() {
                true => run(arguments)?,
                false => as_tuned(&kernel.signature, &arguments, |tuned| run(tuned.to_vec()))?,
            };
            // SAFETY: the function writes no more than the size that it is given.
            let log = |log| crate::read_log(|arguments| unsafe { jit.call(&log, arguments) });
            Ok((outcome, self.program.log_function().map(log).transpose()?))
        });
        outcome.map_err(|cause| Error::input(format!("cannot call `{}`: {cause}", signature.name)))
    }
}

pub(crate) fn expect_host(target: &Target) -> Result<()> {
    let refusal = || {
        Error::input(format!("this processor cannot run code for `{}`", target.name))
            .help("choose another `--target`")
    };
    nc_backend::host_can_run(target).then_some(()).ok_or_else(refusal)
}
