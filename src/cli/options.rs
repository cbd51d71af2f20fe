//! The options that several commands take.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{
    Checks, Error, Event, Events, FileMode, Input, Options, Outputs, Palette, Pass, Program, Request, Result,
    Scalar, Target,
};
use clap::{ArgAction, Args};

use super::Report;

/// What decides the meaning of a source file.
#[derive(Args)]
pub struct SourceOptions {
    /// What may change floating-point results: consistent (nothing; the default), precise (fusing), strict
    /// (nothing, in the caller's rounding mode), fast (real algebra) or fast=2 (finite values too). Add source
    /// or double for the precision of intermediate results, and except or no-except for exact exception flags.
    /// Repeat it or use commas; the last word of each group wins
    #[arg(long, value_name = "WORDS")]
    fp_model: Vec<String>,
    /// Never fuse a multiplication into an addition, in any model
    #[arg(long, overrides_with = "no_fma")]
    no_fma: bool,
    /// Round each quotient correctly, in any model
    #[arg(long, overrides_with_all = ["prec_div", "no_prec_div"])]
    prec_div: bool,
    /// Let a quotient be 4 ULP off, in code with no `#[fp_model]`
    #[arg(long, overrides_with_all = ["prec_div", "no_prec_div"])]
    no_prec_div: bool,
    /// Round each square root correctly, in any model
    #[arg(long, overrides_with_all = ["prec_sqrt", "no_prec_sqrt"])]
    prec_sqrt: bool,
    /// Let a square root be 4 ULP off, in code with no `#[fp_model]`
    #[arg(long, overrides_with_all = ["prec_sqrt", "no_prec_sqrt"])]
    no_prec_sqrt: bool,
    /// Never reorder or fuse across parentheses, in any model
    #[arg(long, overrides_with = "protect_parens")]
    protect_parens: bool,
    /// Trust `in` ranges on arrays, fields and variables unchecked, unless a memory access rests on them
    #[arg(long, overrides_with = "assume_ranges")]
    assume_ranges: bool,
    /// Flush subnormal operands and results to zero, for the length of each call
    #[arg(long)]
    ftz: bool,
    /// Override a `const`
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = assignment)]
    defines: Vec<(String, String)>,
    /// Take the file to hold this
    #[arg(long, hide = true)]
    source_text: Option<String>,
}

#[derive(Args)]
pub struct TargetOption {
    /// The instruction set: native, sse2, sse4, avx2, avx512, neon, or x86-64 for every x86 level in one
    #[arg(long, default_value = "native", value_parser = target, overrides_with = "target")]
    pub target: Target,
}

#[derive(Args)]
pub struct PrecisionOptions {
    /// Give each float the cheapest type that keeps every `within`: float (f64, f32, f16 or bf16), fixed, or mixed
    #[arg(long, value_name = "TYPES", value_parser = palette)]
    pub tune_precision: Option<Palette>,
    /// Trade speed for error in outputs with no `within`: at 1000, an error of 1e-4 of the range is worth a tenth of the time
    #[arg(long, value_name = "WEIGHT", value_parser = weight)]
    pub precision_weight: Option<f64>,
}

impl PrecisionOptions {
    pub fn tune(&self, program: &mut Program, target: &Target) -> Result<()> {
        match (self.tune_precision, self.precision_weight) {
            (Some(palette), weight) => program.tune_precision(Request { palette, weight }, target),
            (None, Some(_)) => Err(Error::usage("`--precision-weight` needs `--tune-precision`")),
            (None, None) => Ok(()),
        }
    }
}

#[derive(Args)]
pub struct CheckOptions {
    /// Report floating-point events by line: all (the default), exceptions, or any of nan, pos_inf, neg_inf, div_zero,
    /// subnormal, underflow, cancellation, equality, latent_overflow and latent_underflow
    #[arg(long, value_name = "KINDS", num_args = 0..=1, require_equals = true, default_missing_value = "all", value_delimiter = ',', action = ArgAction::Append)]
    fp_check: Vec<String>,
    /// The decimal digits that a sum has to lose to be a cancellation: one number, or as in f64=10,f32=5,f16=2,bf16=2
    #[arg(long, value_name = "DIGITS", value_delimiter = ',', value_parser = digits, requires = "fp_check")]
    fp_cancellation: Vec<(Option<usize>, u8)>,
    /// Count the binary exponents of each line's results
    #[arg(long)]
    fp_histogram: bool,
    /// Compute in higher precision too, and report each line's worst error and each comparison that rounding has flipped
    #[arg(long)]
    fp_shadow: bool,
}

impl CheckOptions {
    pub fn add(&self, program: &mut Program, traps: bool, target: &Target) -> Result<()> {
        let others = Events::SHADOW
            .iter()
            .filter(|_| self.fp_shadow)
            .chain(self.fp_histogram.then_some(Event::Exponent));
        let kinds = crate::kinds(self.fp_check.iter().map(String::as_str))?;
        let kinds =
            if traps && self.fp_check.is_empty() && !self.fp_shadow { Events::EXCEPTIONS } else { kinds };
        let mut checks = Checks { events: kinds.iter().chain(others).collect(), traps, ..Checks::default() };
        for &(position, digits) in &self.fp_cancellation {
            checks.lost_digits[position.map_or(0..Scalar::FLOATS.len(), |position| position..position + 1)]
                .fill(digits);
        }
        if checks.events == Events::NONE { Ok(()) } else { program.check_floats(checks, target) }
    }
}

/// With the position of their type among the floats, if they are for one.
fn digits(text: &str) -> std::result::Result<(Option<usize>, u8), String> {
    let (name, number) = text.split_once('=').map_or((None, text), |(name, number)| (Some(name), number));
    let position = |name: &str| {
        Scalar::FLOATS
            .iter()
            .position(|float| float.name() == name)
            .ok_or_else(|| refusal(&Scalar::FLOATS.map(Scalar::name)))
    };
    let digits = number
        .parse()
        .ok()
        .filter(|digits| (1..=17).contains(digits))
        .ok_or("expected a number from 1 to 17")?;
    Ok((name.map(position).transpose()?, digits))
}

/// The forms of a report.
#[derive(Args)]
pub struct ReportOptions {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write the report as a self-contained page, with any plots
    #[arg(long, value_name = "PATH")]
    html: Option<PathBuf>,
}

impl ReportOptions {
    pub fn deliver(&self, Report { text, json, html, sources }: Report) -> Result<()> {
        if let Some(path) = &self.html {
            let mut files = Outputs::new(sources);
            files.add(path, FileMode::Data, |file| file.write_all(html.as_bytes()))?;
            files.commit()?;
        }
        super::print(|out| if self.json { writeln!(out, "{json}") } else { write!(out, "{text}") })
    }
}

#[derive(Args)]
pub struct ScheduleOption {
    /// Leave out the schedules that `nc tune` has saved beside the source
    #[arg(long)]
    untuned: bool,
}

impl ScheduleOption {
    pub fn apply(&self, program: &mut Program, target: &Target) {
        self.take_up(program, target).iter().for_each(super::aside);
    }

    /// Gives what the user should be told.
    pub fn take_up(&self, program: &mut Program, target: &Target) -> Vec<String> {
        if self.untuned { Vec::new() } else { program.use_schedules(target) }
    }
}

#[derive(Args)]
pub struct PermuteOption {
    /// Leave each shuffle where it arises, to see what optimising them is worth
    #[arg(long)]
    pub no_permute_opt: bool,
}

/// How to run the passes.
#[derive(Args)]
pub struct PassOptions {
    #[command(flatten)]
    pub on: TargetOption,
    #[command(flatten)]
    permutes: PermuteOption,
    /// Report on standard error how long each pass takes
    #[arg(long)]
    time_passes: bool,
}

impl SourceOptions {
    /// Reads a source file, and warns of what has been left out of it.
    pub fn read(&self, file: &Path) -> Result<Program> {
        let program = self.read_with(file, &self.options()?)?;
        if let Some(warnings) = program.warnings() {
            super::aside(warnings.render_as_warnings(super::has_colour()));
        }
        Ok(program)
    }

    pub fn read_with(&self, file: &Path, options: &Options) -> Result<Program> {
        self.source_text
            .as_ref()
            .map_or_else(|| Program::read(file, options), |text| Program::from_source(file, text, options))
    }

    pub fn options(&self) -> Result<Options> {
        let choice = |is_on: bool, is_off: bool| (is_on || is_off).then_some(is_on);
        Ok(Options {
            fp_model: crate::fp_model(self.fp_model.iter().map(String::as_str)).map_err(Error::in_options)?,
            no_fma: self.no_fma,
            prec_div: choice(self.prec_div, self.no_prec_div),
            prec_sqrt: choice(self.prec_sqrt, self.no_prec_sqrt),
            protect_parens: self.protect_parens,
            ftz: self.ftz,
            traces_constants: false,
            marks_wishes: false,
            watches_floats: false,
            assume_ranges: self.assume_ranges,
            defines: self.defines.clone(),
        })
    }
}

impl PassOptions {
    pub fn run(&self, program: &mut Program, passes: &[Pass]) -> Result<()> {
        let mut total = Duration::ZERO;
        let show = |name: &str, time: Duration| {
            if self.time_passes {
                super::aside(format!("{name:<14}{:>10.3} ms", time.as_secs_f64() * 1e3));
            }
        };
        let passes = if self.permutes.no_permute_opt {
            &crate::pipeline::without_permute_optimisation(passes)
        } else {
            passes
        };
        program.run_observed(passes, &self.on.target, |pass, _, time| {
            total += time;
            show(pass.name, time);
        })?;
        show("total", total);
        Ok(())
    }
}

/// The message for a value that is none of `known`.
pub fn refusal(known: &[&str]) -> String {
    format!("choose from {}", known.join(", "))
}

pub fn assignment(text: &str) -> std::result::Result<(String, String), String> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.into()))
}

pub fn target(name: &str) -> std::result::Result<Target, String> {
    crate::target(name).ok_or_else(|| refusal(&crate::TARGET_NAMES))
}

fn palette(name: &str) -> std::result::Result<Palette, String> {
    one_of([("float", Palette::Float), ("fixed", Palette::Fixed), ("mixed", Palette::Mixed)], name)
}

pub fn one_of<T>(
    all: impl IntoIterator<Item = (&'static str, T)>,
    name: &str,
) -> std::result::Result<T, String> {
    let (names, values): (Vec<&str>, Vec<T>) = all.into_iter().unzip();
    names
        .iter()
        .zip(values)
        .find(|(known, _)| **known == name)
        .map(|(_, value)| value)
        .ok_or_else(|| refusal(&names))
}

/// Seconds, unless it has a unit.
pub fn duration(text: &str) -> std::result::Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time =
        seconds.or_else(|| humantime::parse_duration(text).ok()).filter(|time| time.as_secs() < 1 << 25);
    time.ok_or_else(|| "expected a time such as 500ms, 30s or 2m".into())
}

fn weight(text: &str) -> std::result::Result<f64, String> {
    text.parse()
        .ok()
        .filter(|&weight: &f64| weight > 0.0 && weight.is_finite())
        .ok_or_else(|| "expected a positive number".into())
}

/// The name of a kernel, if the first argument is no assignment, and the others.
pub fn kernel_and_rest(arguments: &[String]) -> (Option<&str>, &[String]) {
    let kernel = arguments.first().filter(|first| !first.contains('='));
    (kernel.map(String::as_str), &arguments[usize::from(kernel.is_some())..])
}

pub fn input(text: &str) -> Result<(String, Input)> {
    let (name, value) = assignment(text).map_err(|cause| {
        Error::usage(format!("{cause}, found `{text}`"))
            .help("put quotes around a value that has spaces in it")
    })?;
    Ok((name, Input::new(&value)))
}
