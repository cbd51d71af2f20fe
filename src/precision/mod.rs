//! Precision tuning of a program's kernels, and the reports on it.

mod convert;
mod report;
mod samples;
mod source;
mod sweep;

use std::path::Path;

use nc_analysis::errors::{self, Output, Report};
use nc_dialects::{
    Diagnostic, Dialect, Function, Module, Op, Rewrite, Rewriter, Signature, Target, Verdict, rebuild,
};
use nc_precision::{Compiler, Refusal, Tuned};

use crate::analyse::{liberties, refusal, rounded_up};
use crate::{Options, Pass, Program, Result, pipeline, with_large_stack};
pub use convert::as_written;
pub(crate) use convert::{as_tuned, tuned_arguments};
pub use nc_precision::{Palette, Request};
pub use report::Tuning;
pub use samples::SampleRange;
pub use sweep::Sweep;

impl Program {
    /// Gives each kernel the cheapest types that keep its promises. No pass may have run yet.
    pub fn tune_precision(&mut self, request: Request, target: &Target) -> Result<()> {
        self.tune_with(request, target, |_| {}).map(drop)
    }

    /// `amend` may change what each kernel promises first.
    fn tune_with(
        &mut self,
        request: Request,
        target: &Target,
        amend: impl Fn(&mut Signature) + Sync,
    ) -> Result<Vec<Tuned>> {
        self.kernels()?;
        let mut module = self.traced_with(true)?;
        module.kernels.iter_mut().for_each(|kernel| amend(&mut kernel.signature));
        let passes =
            Passes { target, highest: nc_backend::levels(target).pop().expect("a target has a level") };
        let tune = |kernel: &Function| {
            nc_precision::tune(kernel, request, &passes).map_err(|refusal| explained(refusal, kernel))
        };
        let tuned = with_large_stack(|| pipeline::for_each_kernel(&module, tune))
            .map_err(|errors| self.error(errors))?;
        self.replace_with_tuned(Module {
            kernels: tuned.iter().map(|tuned| tuned.kernel.clone()).collect(),
        })?;
        Ok(tuned)
    }
}

/// A traced kernel as the passes take it.
pub(crate) fn prepared(kernel: &Function) -> Function {
    nc_rewrite::in_place(&nc_rewrite::enforce_ranges(&unmarked(kernel)))
}

/// Drops the origins of constants, and the pins of wishes.
fn unmarked(kernel: &Function) -> Function {
    rebuild(kernel, &mut Unmarked)
}

struct Unmarked;

impl Rewrite for Unmarked {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if !rewriter.old.signature.wishes.variables.contains_key(&rewriter.old[op].span) {
            rewriter.copy(op, self);
        }
    }
}

struct Passes<'t> {
    target: &'t Target,
    /// The level whose costs count.
    highest: Target,
}

impl Compiler for Passes<'_> {
    fn target(&self) -> &Target {
        &self.highest
    }

    fn analyse(&self, kernel: &Function) -> std::result::Result<Report, Vec<Diagnostic>> {
        Ok(errors::analyse(kernel, &liberties::taken(&prepared(kernel), pipeline::PASSES, self.target)?))
    }

    fn verdicts(&self, kernel: &Function) -> std::result::Result<Vec<Verdict>, Vec<Diagnostic>> {
        let passes: &[Pass] = &pipeline::PASSES[..=pipeline::through(Dialect::Numeric).len()];
        let mut module = Module { kernels: vec![prepared(kernel)] };
        pipeline::run(&mut module, passes, &self.highest, false, |_, _, _| {})?;
        Ok(module.kernels.remove(0).verdicts.into_iter().collect())
    }

    fn entry(&self, signature: &Signature) -> Function {
        let text = source::empty_kernel(signature);
        let program = Program::from_source(Path::new("entry.nc"), &text, &Options::default());
        let module = program.and_then(|program| program.traced());
        module.unwrap_or_else(|error| panic!("a signature is valid source:\n{error}")).kernels.remove(0)
    }
}

fn explained(cause: Refusal, kernel: &Function) -> Vec<Diagnostic> {
    let signature = &kernel.signature;
    match cause {
        Refusal::Errors(errors) => errors,
        Refusal::NoGoal(report) => {
            let error =
                Diagnostic::new(format!("`{}` has no error budget to tune for", signature.written_name()));
            let error = report
                .outputs
                .iter()
                .map(provable)
                .fold(error.label(kernel.span, "it has no `within`"), Diagnostic::note);
            vec![
                error.help("put `within abs A` or `within rel R` on an output, or give `--precision-weight`"),
            ]
        }
        Refusal::OutOfReach(report) => {
            let broken = |output: &Output| {
                let promise = signature.tolerances.get(&output.parameter).and_then(|all| all.within);
                let error = match promise {
                    Some(promise) => {
                        Some(refusal(output, promise)).filter(|_| output.is_within == Some(false))
                    }
                    None => output.obstacle.clone(),
                };
                error.map(|error| error.note("that is with the widest types that tuning may choose"))
            };
            let errors: Vec<Diagnostic> = report.outputs.iter().filter_map(broken).collect();
            let overflow = || {
                Diagnostic::new("a value may overflow the format that it has been given")
                    .label(kernel.span, "in this kernel")
            };
            if errors.is_empty() { vec![overflow()] } else { errors }
        }
    }
}

fn provable(output: &Output) -> String {
    let relative =
        output.relative.map(|bound| format!(", or `within rel {}`", rounded_up(bound))).unwrap_or_default();
    match output.absolute {
        Some(bound) => format!("untuned, `{}` is `within abs {}`{relative}", output.name, rounded_up(bound)),
        None => format!("the error of `{}` has no bound; `nc analyze` says why", output.name),
    }
}
