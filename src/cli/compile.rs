//! `nc compile`

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::{Dialect, Error, FileMode, Library, Linkage, Outputs, Program, Result, pipeline};
use clap::Args;

use super::options::{CheckOptions, PassOptions, PrecisionOptions, ScheduleOption, SourceOptions, one_of};

#[derive(Args)]
pub struct Compile {
    /// The source file
    file: PathBuf,
    /// Where to write: a file, or a directory for the usual names. The header goes beside the library
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// What to make: so or obj, or as text on standard output source, numeric, vector, machine or asm
    #[arg(long, value_name = "FORM", default_value = "so", value_parser = form)]
    emit: Form,
    /// Put this before each kernel's name, in the symbols and the header
    #[arg(long, value_name = "PREFIX", overrides_with = "prefix")]
    prefix: Option<String>,
    /// Also write the files that a library depends on, as a rule for Make, Ninja or CMake
    #[arg(long, value_name = "PATH")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    precision: PrecisionOptions,
    #[command(flatten)]
    schedules: ScheduleOption,
    #[command(flatten)]
    checks: CheckOptions,
    /// Raise SIGTRAP at the first floating-point event, for a debugger. Alone, it checks for exceptions
    #[arg(long)]
    fp_trap: bool,
    #[command(flatten)]
    passes: PassOptions,
}

#[derive(Clone, Copy)]
enum Form {
    Library(Linkage),
    Ir(Dialect),
    Assembly,
    Source,
}

const FORMS: [(&str, Form); 7] = [
    ("so", Form::Library(Linkage::Shared)),
    ("obj", Form::Library(Linkage::Static)),
    ("source", Form::Source),
    ("numeric", Form::Ir(Dialect::Numeric)),
    ("vector", Form::Ir(Dialect::Vector)),
    ("machine", Form::Ir(Dialect::Machine)),
    ("asm", Form::Assembly),
];

fn form(name: &str) -> std::result::Result<Form, String> {
    one_of(FORMS, name)
}

impl Compile {
    pub fn run(self) -> Result<()> {
        let mut program = self.source.read(&self.file)?;
        program.add_prefix(self.prefix.as_deref().unwrap_or_default())?;
        self.precision.tune(&mut program, &self.passes.on.target)?;
        if let Form::Source = self.emit {
            program.prove(pipeline::PASSES, &self.passes.on.target)?;
            return deliver(&program, &program.source()?, self.output);
        }
        let dialect = if let Form::Ir(dialect) = self.emit { dialect } else { Dialect::Machine };
        let analyses = (dialect == Dialect::Numeric && !program.module.kernels.is_empty())
            .then(|| program.analyse(&self.passes.on.target))
            .transpose()?;
        self.checks.add(&mut program, self.fp_trap, &self.passes.on.target)?;
        self.schedules.apply(&mut program, &self.passes.on.target);
        self.passes.run(&mut program, pipeline::through(dialect))?;
        let text = match self.emit {
            Form::Library(linkage) => {
                let (library, header) = destinations(linkage, &self.file, self.output);
                if let Some(path) = self.depfile {
                    deliver(&program, &rule(&library, &program.dependencies())?, Some(path))?;
                }
                return Library::new(&program, &self.passes.on.target)?.save(
                    linkage,
                    &library,
                    header.as_deref(),
                );
            }
            Form::Ir(_) => analyses
                .filter(|_| program.log_function().is_none())
                .map_or_else(|| program.text(), |analyses| program.annotated_text(&analyses)),
            Form::Assembly | Form::Source => program.assembly()?,
        };
        deliver(&program, &text, self.output)
    }
}

fn deliver(program: &Program, text: &str, output: Option<PathBuf>) -> Result<()> {
    let Some(path) = output else { return super::print(|out| out.write_all(text.as_bytes())) };
    let mut outputs = Outputs::new(program.source_paths());
    outputs.add(&path, FileMode::Data, |file| file.write_all(text.as_bytes()))?;
    outputs.commit()
}

fn rule(library: &Path, files: &[PathBuf]) -> Result<String> {
    let word = |path: &Path| {
        let whole = std::path::absolute(path).ok().and_then(|path| path.into_os_string().into_string().ok());
        let text = whole.filter(|text| !text.contains(['\n', '\r', '\t', '\\']));
        let text = text.ok_or_else(|| Error::file("name", path, "a dependency file cannot spell that"))?;
        Ok(text.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:"))
    };
    Ok(format!(
        "{}: {}\n",
        word(library)?,
        files.iter().map(|file| word(file)).collect::<Result<Vec<_>>>()?.join(" ")
    ))
}

/// Where the library goes, and its header, which is named after it. A device such as `/dev/null` gets none.
fn destinations(linkage: Linkage, source: &Path, output: Option<PathBuf>) -> (PathBuf, Option<PathBuf>) {
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let is_directory = |path: &Path| path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
    let (usual_name, extension) = match linkage {
        Linkage::Shared => (format!("lib{stem}.so"), ".so"),
        Linkage::Static => (format!("{stem}.o"), ".o"),
    };
    let library = match output {
        Some(file) if !is_directory(&file) => file,
        directory => directory.unwrap_or_default().join(usual_name),
    };
    let file_name = library.file_name().unwrap_or_default().to_string_lossy();
    let name = file_name.rsplit_once(extension).map_or(&file_name[..], |(name, _version)| name);
    let is_conventional = linkage == Linkage::Shared && name != stem;
    let name = name.strip_prefix("lib").filter(|rest| is_conventional && !rest.is_empty()).unwrap_or(name);
    let is_device = library.exists() && !library.is_file();
    let header = (!is_device).then(|| library.with_file_name(format!("{name}.h")));
    (library, header)
}
