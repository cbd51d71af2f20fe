//! A file's kernels on their way from source to machine code.

mod forms;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::iter::once;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use nc_backend::FileLines;
use nc_dialects::{
    Argument, Diagnostic, Dialect, Fault, FileId, Function, Module, Outcome, Signature, Sources, Target,
    Watching,
};
use nc_frontend::Options;

use crate::pipeline::{self, Pass};
use crate::precision::{as_tuned, prepared};
use crate::{Error, Result, header, quoted_list, with_large_stack};

/// Kernels in any dialect, with the text that their spans point into.
///
/// Each method that walks the IR does so on a thread of its own, whatever stack the caller has.
#[derive(Clone, Debug)]
pub struct Program {
    /// For a target with several levels, as compiled for the lowest.
    pub module: Module,
    /// The name of each level above that, and the kernels as compiled for it.
    higher_levels: Vec<(&'static str, Module)>,
    /// Whether to verify the IR after each pass. It starts as true in debug builds, and for IR text.
    pub verify_each: bool,
    sources: Sources,
    /// What [`Program::add_prefix`] has put before each kernel's name.
    prefix: String,
    /// Why parts of an FPCore file have been left out.
    skipped: Vec<Diagnostic>,
    /// Those that the source was lowered with. IR text has none.
    options: Option<Options>,
    /// It is source on which no pass has run, so its promises are yet to be proved.
    pub(crate) is_fresh: bool,
    /// The kernels as precision tuning has made them, with their constants traced.
    tuned: Option<Module>,
    /// The floating-point checks of all kernels, if they have any.
    pub(crate) watching: Option<Arc<Watching>>,
    /// By the name in the source: a limit on a kernel's sizes, within which a call is brief whatever the data.
    pub(crate) brief_up_to: BTreeMap<String, i64>,
}

impl Program {
    /// Reads a source file and those that it uses, and lowers them to the numeric dialect. This finds
    /// every error in the source, down to an index that is always out of bounds.
    pub fn read(path: &Path, options: &Options) -> Result<Program> {
        let mut sources = Sources::default();
        let file = nc_frontend::read_source(path, &mut sources);
        let file = file.map_err(|error| Error::located(vec![error], &sources))?;
        Program::lower(sources, file, options)
    }

    /// As [`Program::read`], as if the file at `path` held `text`.
    pub fn from_source(path: &Path, text: &str, options: &Options) -> Result<Program> {
        let mut sources = Sources::default();
        let file = sources.add(path.display().to_string(), text);
        Program::lower(sources, file, options)
    }

    fn lower(mut sources: Sources, file: FileId, options: &Options) -> Result<Program> {
        options.check().map_err(Error::in_options)?;
        let verify_each = cfg!(debug_assertions);
        let module = with_large_stack(|| {
            let (mut module, skipped) = nc_frontend::compile_with_warnings(&mut sources, file, options)?;
            module.kernels = pipeline::for_each_kernel(&module, nc_rewrite::prove_independence)?;
            for kernel in &mut module.kernels {
                *kernel = with_promises_and_aliases(&nc_rewrite::ranges_on_entry(kernel));
            }
            if verify_each {
                pipeline::verify_after(&module, "the front end")?;
            }
            let errors: Vec<Diagnostic> =
                module.kernels.iter().flat_map(nc_rewrite::diagnose_bounds).collect();
            let limit =
                |kernel: &Function| Some((kernel.signature.name.clone(), crate::embed::brief_up_to(kernel)?));
            let limits = module.kernels.iter().filter_map(limit).collect();
            if errors.is_empty() { Ok((module, skipped, limits)) } else { Err(errors) }
        });
        let (module, skipped, brief_up_to) = module.map_err(|errors| Error::located(errors, &sources))?;
        Ok(Program {
            brief_up_to,
            module,
            higher_levels: Vec::new(),
            verify_each,
            sources,
            prefix: String::new(),
            skipped,
            options: Some(options.clone()),
            is_fresh: true,
            tuned: None,
            watching: None,
        })
    }

    /// Parses and verifies what [`Program::text`] gives. `path` is only for messages.
    pub fn from_ir(path: &Path, text: &str) -> Result<Program> {
        let mut sources = Sources::default();
        let file = sources.add(path.display().to_string(), text);
        let module = with_large_stack(|| {
            let mut module = nc_dialects::parse(text, file)?;
            module.kernels.iter_mut().for_each(|kernel| kernel.library = Some(nc_frontend::math_library));
            pipeline::for_each_kernel(&module, nc_dialects::verify).map(|_| module)
        });
        let module = module.map_err(|errors| Error::located(errors, &sources))?;
        Ok(Program {
            module,
            higher_levels: Vec::new(),
            verify_each: true,
            sources,
            prefix: String::new(),
            skipped: Vec::new(),
            options: None,
            brief_up_to: BTreeMap::new(),
            is_fresh: false,
            tuned: None,
            watching: None,
        })
    }

    /// Why parts of an FPCore file have been left out, if any have: for [`Error::render_as_warnings`].
    pub fn warnings(&self) -> Option<Error> {
        (!self.skipped.is_empty()).then(|| self.error(self.skipped.clone()))
    }

    /// The kernels as the front end makes them, with the origins of their constants, and before any pass.
    pub fn traced(&self) -> Result<Module> {
        self.tuned.clone().map_or_else(|| self.traced_with(false), Ok)
    }

    /// Puts tuned kernels in the place of those of the source. Tuning has proved their promises.
    pub(crate) fn replace_with_tuned(&mut self, tuned: Module) -> Result<()> {
        let verify_each = self.verify_each;
        let module = with_large_stack(|| {
            if verify_each {
                pipeline::verify_after(&tuned, "precision tuning")?;
            }
            let prepared =
                |kernel: &Function| nc_rewrite::prove_independence(kernel).map(|kernel| prepared(&kernel));
            pipeline::for_each_kernel(&tuned, prepared)
        });
        self.module.kernels = module.map_err(|errors| self.error(errors))?;
        (self.tuned, self.is_fresh) = (Some(tuned), false);
        Ok(())
    }

    /// Those of the source, even if they have been tuned.
    pub(crate) fn traced_with(&self, marks_wishes: bool) -> Result<Module> {
        self.lowered_again(|options| Options { traces_constants: true, marks_wishes, ..options })
    }

    /// What the front end makes of the source under other options.
    pub(crate) fn lowered_again(&self, change: impl FnOnce(Options) -> Options) -> Result<Module> {
        let Some(options) = &self.options else {
            let file = &self.sources.files()[0].name;
            return Err(Error::input(format!(
                "`{file}` is IR, which does not say what its constants stand for"
            ))
            .help("give the source file"));
        };
        let options = change(options.clone());
        let is_kept = |name: &str| {
            self.module.kernels.iter().any(|kernel| self.without_prefix(&kernel.signature.name) == name)
        };
        let kernels = with_large_stack(|| {
            let module = nc_frontend::compile_again(&self.sources, &options, &is_kept)?;
            Ok(module.kernels.iter().map(nc_rewrite::ranges_on_entry).collect())
        });
        let mut module = Module { kernels: kernels.map_err(|errors| self.error(errors))? };
        module.kernels.iter_mut().for_each(|kernel| kernel.signature.name.insert_str(0, &self.prefix));
        Ok(module)
    }

    /// Runs these passes, such as [`pipeline::PASSES`].
    pub fn run(&mut self, passes: &[Pass], target: &Target) -> Result<()> {
        self.run_observed(passes, target, |_, _, _| {})
    }

    /// As [`Program::run`]. After each pass, `observe` sees the IR and the time that the pass took.
    pub fn run_observed(
        &mut self,
        passes: &[Pass],
        target: &Target,
        mut observe: impl FnMut(&Pass, &Module, Duration) + Send,
    ) -> Result<()> {
        if std::mem::take(&mut self.is_fresh) {
            self.prove(passes, target)?;
        }
        self.level_mut(target, 0);
        let levels = nc_backend::levels(target);
        let (verify_each, modules) = (self.verify_each, self.modules());
        let run = || {
            modules.zip(&levels).try_for_each(|(module, level)| {
                pipeline::run(module, passes, level, verify_each, &mut observe)
            })
        };
        nc_backend::while_preparing(&levels[0], || with_large_stack(run)).map_err(|errors| self.error(errors))
    }

    /// The kernels for one level of a target. From the first call on, each level has its own.
    pub(crate) fn level_mut(&mut self, target: &Target, level: usize) -> &mut Module {
        if self.higher_levels.is_empty() && !self.is_selected() {
            self.higher_levels = nc_backend::levels(target)[1..]
                .iter()
                .map(|level| (level.name, self.module.clone()))
                .collect();
        }
        self.modules().nth(level).expect("the target has that level")
    }

    /// Whether some kernel has a version from [`Program::use_schedules`].
    pub fn has_schedules(&self) -> bool {
        self.versions().iter().any(|kernel| !kernel.versions.is_empty())
    }

    /// A copy of a program of one kernel, with that changed and its promises taken as proved.
    pub(crate) fn with_kernel(&self, change: fn(&Function) -> Function) -> Program {
        let module = Module { kernels: vec![with_large_stack(|| change(&self.module.kernels[0]))] };
        Program { module, higher_levels: Vec::new(), is_fresh: false, ..self.clone() }
    }

    fn modules(&mut self) -> impl Iterator<Item = &mut Module> {
        once(&mut self.module).chain(self.higher_levels.iter_mut().map(|(_, module)| module))
    }

    /// Changes the kernels in each form that the program holds them in.
    fn change_kernels(&mut self, change: impl Fn(&mut Vec<Function>)) {
        self.tuned.iter_mut().for_each(|module| change(&mut module.kernels));
        self.modules().for_each(|module| change(&mut module.kernels));
    }

    /// Machine IR names its own target.
    fn is_selected(&self) -> bool {
        self.module.kernels.iter().any(|kernel| kernel.dialect == Dialect::Machine)
    }

    /// Each kernel at each of its levels, as the back end takes them.
    pub(crate) fn versions(&self) -> Cow<'_, [Function]> {
        if self.higher_levels.is_empty() {
            return Cow::Borrowed(&self.module.kernels);
        }
        let versions = self.module.kernels.iter().enumerate().flat_map(|(position, kernel)| {
            once(kernel).chain(self.higher_levels.iter().map(move |(_, module)| &module.kernels[position]))
        });
        versions.cloned().collect()
    }

    /// Puts `prefix` before the name of each kernel, and so of its symbol.
    pub fn add_prefix(&mut self, prefix: &str) -> Result<()> {
        let is_word = prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_word || prefix.starts_with(|first: char| first.is_ascii_digit()) {
            return Err(Error::usage(format!("the prefix `{prefix}` cannot start a name in C"))
                .help("use ASCII letters, digits and `_`, and do not start with a digit"));
        }
        self.change_kernels(|kernels| {
            kernels.iter_mut().for_each(|kernel| kernel.signature.name.insert_str(0, prefix))
        });
        self.prefix.insert_str(0, prefix);
        Ok(())
    }

    /// Refuses each kernel whose name is a keyword of C or C++, or a symbol of the C library.
    pub fn check_symbols(&self) -> Result<()> {
        header::check_symbols(&self.module.kernels, &self.prefix).map_err(|errors| self.error(errors))
    }

    /// The kernels, for work that is pointless without one. A file with none may still be right to `use`.
    pub(crate) fn kernels(&self) -> Result<&[Function]> {
        if self.module.kernels.is_empty() {
            let file = &self.sources.files()[0].name;
            return Err(Error::input(format!("`{file}` defines no kernel")).help(
                if nc_frontend::is_fpcore(file) {
                    "a core is written `(FPCore (x) (* x x))`"
                } else {
                    "write `kernel` in place of `fn` for each function that C or `nc run` should call"
                },
            ));
        }
        Ok(&self.module.kernels)
    }

    /// The kernel of this name, as an identifier or as it is written, or with no name the only one.
    pub fn kernel(&self, name: Option<&str>) -> Result<&Function> {
        let kernels = self.kernels()?;
        let found = match name {
            Some(name) => {
                let by_identifier = kernels.iter().find(|kernel| kernel.signature.name == name);
                by_identifier
                    .or_else(|| kernels.iter().find(|kernel| kernel.signature.written_name() == name))
            }
            None => kernels.first().filter(|_| kernels.len() == 1),
        };
        found.ok_or_else(|| {
            let error = Error::usage(match name {
                Some(name) => format!("there is no kernel `{name}`"),
                None => "name the kernel to run, after the file".into(),
            });
            error.note(format!(
                "the file's kernels: {}",
                quoted_list(kernels.iter().map(|kernel| &kernel.signature.name[..]))
            ))
        })
    }

    /// Drops all but [`Program::kernel`], so that no time goes on the others, and gives its signature.
    pub fn keep_only(&mut self, name: Option<&str>) -> Result<Signature> {
        let signature = self.kernel(name)?.signature.clone();
        self.change_kernels(|kernels| kernels.retain(|kernel| kernel.signature.name == signature.name));
        Ok(signature)
    }

    /// Calls a kernel in the interpreter, which runs the numeric and the vector dialect. The arguments have the
    /// types that the source gives them, even if tuning has changed those.
    pub fn interpret(&self, name: &str, arguments: &[Argument]) -> Result<Outcome> {
        let kernel = self.kernel(Some(name))?;
        with_large_stack(|| {
            as_tuned(&kernel.signature, arguments, |arguments| nc_dialects::interpret(kernel, arguments))
        })
        .map_err(|fault| self.fault(name, fault))
    }

    pub(crate) fn fault(&self, kernel: &str, fault: Fault) -> Error {
        let error = Diagnostic::new(format!("cannot interpret `{kernel}`: {fault}"));
        self.error(vec![match fault {
            Fault::Undefined { span, .. } => error.label(span, ""),
            Fault::OutOfFuel => error,
        }])
    }

    /// Says which declared range an interpreted call left, if it left one.
    pub fn broken_range(&self, outcome: &Outcome) -> Option<String> {
        let span = outcome.broken_range?;
        let (file, line) = (&self.sources.get(span.file).name, self.sources.line(span) + 1);
        let range = self.sources.text(span);
        Some(format!("{file}:{line}: a value is outside `{range}`, so compiled code may return NC_ERR_RANGE"))
    }

    /// The files that the program was read from.
    pub fn source_paths(&self) -> Vec<PathBuf> {
        self.sources
            .files()
            .iter()
            .filter(|file| !file.is_built_in)
            .map(|file| PathBuf::from(&file.name))
            .collect()
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.sources
    }

    pub(crate) fn is_tuned(&self) -> bool {
        self.tuned.is_some()
    }

    pub(crate) fn prefix(&self) -> &str {
        &self.prefix
    }

    pub(crate) fn options(&self) -> Option<&Options> {
        self.options.as_ref()
    }

    /// A kernel's name as the source has it.
    pub(crate) fn without_prefix<'n>(&self, name: &'n str) -> &'n str {
        &name[self.prefix.len()..]
    }

    pub(crate) fn file_lines(&self) -> Vec<Option<FileLines>> {
        self.sources.files().iter().map(FileLines::new).collect()
    }

    pub(crate) fn error(&self, diagnostics: Vec<Diagnostic>) -> Error {
        Error::located(diagnostics, &self.sources)
    }
}

/// Adds the checks of ranges that a promise rests on, and the copies that `may_be` needs.
pub(crate) fn with_promises_and_aliases(kernel: &Function) -> Function {
    match kernel.signature.has_promise() {
        true => nc_rewrite::in_place(&nc_rewrite::enforce_ranges(kernel)),
        false => nc_rewrite::in_place(kernel),
    }
}
