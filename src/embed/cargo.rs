//! For build scripts.

use std::path::{Path, PathBuf};

use super::wrappers::wrappers;
use crate::{Error, Library, Options, Program, Result, pipeline};

/// Compiles a file of kernels, links them into the crate, and writes safe wrappers to `$OUT_DIR/NAME.rs`. An error ends the build.
///
/// ```no_run
/// nc::build("src/kernels.nc");
/// ```
pub fn build(path: impl AsRef<Path>) {
    if let Err(error) = BuildScript::default().compile(path.as_ref()) {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

/// [`build`] with options.
#[derive(Clone, Debug, Default)]
pub struct BuildScript {
    pub options: Options,
    /// The default runs on every processor of Cargo's target: `x86-64` or `neon`.
    pub target: Option<crate::Target>,
}

impl BuildScript {
    pub fn compile(self, path: &Path) -> Result<()> {
        let variable = |name: &str| {
            std::env::var(name)
                .map_err(|_| Error::usage(format!("`{name}` is not set, as it is for a build script")))
        };
        let usual = match (&variable("CARGO_CFG_TARGET_ARCH")?[..], &variable("CARGO_CFG_TARGET_OS")?[..]) {
            ("x86_64", "linux") => "x86-64",
            ("aarch64", "linux") => "neon",
            (architecture, system) => {
                return Err(Error::usage(format!("nc cannot compile for {system} on {architecture}")));
            }
        };
        let target = self.target.or_else(|| crate::target(usual)).expect("it is a target");
        let mut program = Program::read(path, &self.options)?;
        program.dependencies().iter().for_each(|file| println!("cargo::rerun-if-changed={}", file.display()));
        // Two crates in one program may have kernels of one name.
        let words = [variable("CARGO_PKG_NAME")?, variable("CARGO_PKG_VERSION")?, path.display().to_string()];
        let name = format!("nc{}", crate::tuning::digest(&words.join(" ")));
        program.add_prefix(&format!("{name}_"))?;
        for warning in program.use_schedules(&target).iter().filter_map(|line| line.strip_prefix("warning: "))
        {
            println!("cargo::warning={warning}");
        }
        program.run(pipeline::PASSES, &target)?;
        let (library, folder) = (Library::new(&program, &target)?, PathBuf::from(variable("OUT_DIR")?));
        let (object, code) = (
            folder.join(format!("{name}.o")),
            folder.join(path.file_name().unwrap_or_default()).with_extension("rs"),
        );
        for (file, bytes) in [(&object, library.relocatable_object()), (&code, wrappers(&program).into())] {
            std::fs::write(file, bytes).map_err(|cause| Error::file("write", file, cause))?;
        }
        cc::Build::new()
            .object(&object)
            .try_compile(&name)
            .map_err(|cause| Error::file("archive", &object, cause))?;
        if library.image.has_threads() {
            println!("cargo::rustc-link-lib=gomp");
        }
        Ok(())
    }
}
