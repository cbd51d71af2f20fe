//! Builds with run-time floating-point checks, and the reports on their logs.

mod html;
mod merge;
mod text;

use std::path::Path;

use nc_checks::Runtime;
use nc_dialects::{
    Argument, Checks, Dialect, Element, Event, Events, Extent, Function, Mode, Module, Outcome, Parameter,
    ParameterType, Scalar, Signature, Target,
};

use crate::{Error, Options, Program, Result, pipeline, quoted_list, with_large_stack};
pub use merge::{CheckReport, Finding};

/// The most bytes of tallies in one library.
const MOST_STATE: usize = 1 << 30;

/// The kinds that a list of words names.
pub fn kinds<'w>(words: impl IntoIterator<Item = &'w str>) -> Result<Events> {
    let named = |word: &str| match word.trim() {
        "all" => Ok(Events::KINDS),
        "exceptions" => Ok(Events::EXCEPTIONS),
        name => Events::KINDS
            .iter()
            .find(|event| event.name() == name)
            .map(|event| Events::of(&[event]))
            .ok_or_else(|| {
                let known = quoted_list(
                    ["all", "exceptions"].into_iter().chain(Events::KINDS.iter().map(Event::name)),
                );
                Error::usage(format!("there is no kind of check `{name}`"))
                    .note(format!("the kinds: {known}"))
            }),
    };
    Ok(words
        .into_iter()
        .map(named)
        .collect::<Result<Vec<Events>>>()?
        .into_iter()
        .flat_map(Events::iter)
        .collect())
}

impl Program {
    /// Adds floating-point checks to each kernel. No pass may have run yet.
    pub fn check_floats(&mut self, checks: Checks, target: &Target) -> Result<()> {
        self.kernels()?;
        if self.is_tuned() {
            return Err(Error::usage(
                "floating-point checks are of the source, so they cannot be combined with precision tuning",
            )
            .help("write the tuned kernel out with `--emit source`, and check that"));
        } else if std::mem::take(&mut self.is_fresh) {
            self.prove(pipeline::PASSES, target)?;
        }
        let mut watched = self.lowered_again(|options| Options { watches_floats: true, ..options })?;
        let kernels = with_large_stack(|| {
            watched.kernels = pipeline::for_each_kernel(&watched, nc_rewrite::prove_independence)?;
            let prepared = nc_checks::prepare(&watched, checks);
            let finish = |(kernel, bare): (&Function, &Function)| {
                let mut kernel = crate::program::with_promises_and_aliases(kernel);
                kernel.rehearsal = nc_checks::rehearsal(&crate::program::with_promises_and_aliases(bare));
                kernel
            };
            Ok(prepared.module.kernels.iter().zip(&prepared.bare).map(finish).collect())
        });
        self.module.kernels = kernels.map_err(|errors| self.error(errors))?;
        self.watching = self.module.kernels[0].watching.clone();
        Ok(())
    }

    /// The function that gives the log, if there are checks. It is called like a kernel, and returns the log's length.
    pub fn log_function(&self) -> Option<Signature> {
        self.watching.as_ref()?;
        let stem =
            Path::new(&self.sources().files()[0].name).file_stem().unwrap_or_default().to_string_lossy();
        let stem: String =
            stem.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect();
        let lead = if stem.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "nc" };
        let mut name = format!("{}{lead}{stem}_fp_log", self.prefix());
        while self.module.kernels.iter().any(|kernel| kernel.signature.name == name) {
            name.push('_');
        }
        let text = ParameterType::Data { element: Element::Scalar(Scalar::U8), shape: vec![Extent::Size(1)] };
        let parameters = [("text", text, Mode::Out), ("size", ParameterType::Size, Mode::In)]
            .map(|(name, ty, mode)| Parameter { name: name.into(), ty, mode, layout: Default::default() });
        Some(Signature { name, parameters: parameters.into(), ..Signature::default() })
    }

    /// The machine code that checked kernels call, for the lowest level of their architecture.
    pub(crate) fn support(&self) -> Result<Vec<Function>> {
        let (Some(watching), Some(log)) = (&self.watching, self.log_function()) else {
            return Ok(Vec::new());
        };
        let (runtime, first) = (Runtime::new(watching, self.sources()), &self.module.kernels[0]);
        if runtime.bytes() > MOST_STATE {
            return Err(Error::input("the checks of these kernels would need more than 1 GiB")
                .help("ask for fewer kinds"));
        }
        let lowest = crate::target(if first.layout.target == "neon" { "neon" } else { "sse2" })
            .expect("it is a target");
        let (early, late) = pipeline::PASSES.split_at(pipeline::through(Dialect::Vector).len());
        let compiled = with_large_stack(|| {
            let mut module = Module { kernels: Runtime::kernels().to_vec() };
            pipeline::run(&mut module, early, &lowest, false, |_, _, _| {})?;
            module.kernels = runtime.functions(&module.kernels, &log.name, first.span);
            pipeline::run(&mut module, late, &lowest, self.verify_each, |_, _, _| {}).map(|()| module.kernels)
        });
        compiled.map_err(|errors| self.error(errors))
    }

    /// As [`Program::interpret`], with the log if there are checks.
    pub fn interpret_and_log(&self, name: &str, arguments: &[Argument]) -> Result<(Outcome, Option<String>)> {
        let kernel = self.kernel(Some(name))?;
        if self.watching.is_none() {
            return Ok((self.interpret(name, arguments)?, None));
        }
        let interpreted = with_large_stack(|| nc_checks::interpret(kernel, self.sources(), arguments));
        interpreted.map(|(outcome, log)| (outcome, Some(log))).map_err(|fault| self.fault(name, fault))
    }
}

/// The log, from the function that `call` calls as a kernel.
pub fn read_log<E>(
    mut call: impl FnMut(&[Argument]) -> std::result::Result<Outcome, E>,
) -> std::result::Result<String, E> {
    let log = whole_log(|room| {
        let outcome = call(&[Argument::Buffer(room.to_vec()), Argument::scalar(room.len() as i64)])?;
        if let Argument::Buffer(text) = &outcome.arguments[0] {
            room.copy_from_slice(text);
        }
        Ok(outcome.status.0 as usize)
    });
    log.map(|text| String::from_utf8_lossy(&text).into())
}

/// Gives `write` more room until the log fits. It returns the length of the whole log, as `snprintf` does.
pub(crate) fn whole_log<E>(
    mut write: impl FnMut(&mut [u8]) -> std::result::Result<usize, E>,
) -> std::result::Result<Vec<u8>, E> {
    let mut text = vec![0; 1 << 12];
    loop {
        let (length, room) = (write(&mut text)?, text.len());
        text.resize(length + usize::from(length >= room), 0);
        if length < room {
            return Ok(text);
        }
    }
}
