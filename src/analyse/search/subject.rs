//! One call of the compiled code, beside the same call in real numbers.

use nc_backend::{Caller, Jit, Position};
use nc_dialects::{
    Argument, Arith, Control, Dialect, Fault, Function, Kind, Outcome, Status, interpret_with_fuel,
};
use nc_reals::{Evaluator, Lanes, Real, Stop};

use super::domain::Domains;
use super::points::Point;
use crate::precision::as_tuned;
use crate::{Analysis, Error, Library, Pass, Program, Result, pipeline};

/// What a call and each of its lanes cost, besides the real arithmetic.
pub const CALL_WORK: u64 = 400;
pub const LANE_WORK: u64 = 12;

/// The interpreter does this many times the ops of the source at most, unless a loop fails to end.
const EXPANSION: u64 = 64;

pub struct Subject<'a> {
    analysis: &'a Analysis,
    reference: Evaluator<'a>,
    /// The last IR that can be interpreted.
    optimised: Function,
    /// `None` if this processor cannot run it.
    code: Option<(Jit, Caller)>,
    /// Whether rounding can change how long a loop runs. Only the interpreter can be stopped.
    may_be_endless: bool,
}

/// Why a call shows nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    Refused,
    TooDear,
}

pub type Tried<T = ()> = std::result::Result<T, Miss>;

pub struct Sample {
    pub arguments: Vec<Argument>,
    /// For each output of the report, with the position of its parameter.
    pub outputs: Vec<(usize, Vec<Deviation>)>,
}

/// A lane that either side has written.
pub struct Deviation {
    pub lane: usize,
    pub computed: f64,
    pub exact: f64,
    /// Whether the compiled code has changed it, and whether the source writes it in real numbers.
    pub is_written: [bool; 2],
    /// By [`Measure`](super::Measure).
    pub errors: [f64; 2],
}

impl<'a> Subject<'a> {
    pub fn new(program: &Program, analysis: &'a Analysis) -> Result<Subject<'a>> {
        let (kernel, target, mut program) = (&analysis.kernel, &analysis.target, program.clone());
        program.keep_only(Some(&kernel.signature.name))?;
        // A promise that is not kept is all the more reason to search.
        program.is_fresh = false;
        let (early, late) = pipeline::PASSES.split_at(pipeline::through(Dialect::Vector).len());
        let early: Vec<Pass> =
            early.iter().copied().filter(|pass| pass.name != pipeline::DEMANDS.name).collect();
        program.run(&early, target)?;
        let optimised = program.module.kernels[0].clone();
        let mut code = None;
        if nc_backend::host_can_run(target) {
            program.run(late, target)?;
            let jit = Jit::new(&Library::new(&program, target)?.image);
            code = Some(
                jit.and_then(|jit| Ok((jit, Caller::new()?))).map_err(|cause| cannot_call(kernel, cause))?,
            );
        }
        let may_be_endless = kernel.ops_in(&[kernel.body]).any(|op| match kernel[op].kind {
            Kind::Control(Control::While) => true,
            Kind::Control(Control::For(form)) => form.exits_early,
            Kind::Arith(Arith::Cast | Arith::Bitcast) => {
                !kernel.ty(kernel[op].results[0]).scalar.is_real()
                    && kernel.ty(kernel[op].operands[0]).scalar.is_real()
            }
            _ => false,
        });
        Ok(Subject { analysis, reference: Evaluator::new(kernel), optimised, code, may_be_endless })
    }

    pub fn call(&mut self, point: &Point, domains: &Domains, fuel: &mut u64) -> Result<Tried<Sample>> {
        let kernel = &self.analysis.kernel;
        *fuel = fuel.saturating_sub(CALL_WORK + LANE_WORK * point.lane_count() as u64);
        let arguments = point.arguments(&kernel.signature, domains);
        let meant = point.meant(domains).map(|meant| meant.arguments(&kernel.signature, domains));
        let outputs = self.in_reals(&arguments, meant.as_deref(), fuel);
        let (exact, work) = match outputs {
            Ok(found) => found,
            Err(miss) => return Ok(Err(miss)),
        };
        Ok(self.compiled(&arguments, work, fuel)?.map(|outcome| {
            let outputs = self.analysis.report.outputs.iter().map(|output| {
                let (position, parameter) =
                    (output.parameter, &kernel.signature.parameters[output.parameter]);
                let [before, after] =
                    [&arguments, &outcome.arguments].map(|all| parameter.unpack(&all[position]));
                let lanes = before.into_iter().zip(after).zip(&exact[position]).enumerate();
                let deviation = |(lane, (((scalar, old), (_, new)), exact)): (_, (_, &Option<Real>))| {
                    let is_written = [old != new, exact.is_some()];
                    let unwritten = (is_written == [true, false]).then(|| Real::from_bits(scalar, old));
                    let exact = exact.as_ref().or(unwritten.as_ref())?;
                    Some(Deviation::new(lane, &Real::from_bits(scalar, new), exact, is_written))
                };
                (position, lanes.filter_map(deviation).collect::<Vec<_>>())
            });
            let outputs: Vec<_> = outputs.collect();
            let lanes: usize = outputs.iter().map(|(_, lanes)| lanes.len()).sum();
            *fuel = fuel.saturating_sub((lanes * (40 + arguments.len())) as u64);
            Sample { arguments, outputs }
        }))
    }

    /// The real outputs of a call that keeps every condition and declared range, and the work that they took.
    fn in_reals(
        &mut self,
        arguments: &[Argument],
        meant: Option<&[Argument]>,
        fuel: &mut u64,
    ) -> Tried<(Vec<Lanes>, u64)> {
        let before = *fuel;
        let exact = self.reference.run(meant.unwrap_or(arguments), fuel);
        let exact =
            exact.map_err(|stop| if stop == Stop::OutOfFuel { Miss::TooDear } else { Miss::Refused })?;
        let work = before - *fuel;
        for arguments in meant.into_iter().chain([arguments]) {
            interpret(&self.analysis.kernel, arguments, work, fuel)?;
        }
        Ok((exact, work))
    }

    #[allow(unsafe_code)]
    fn compiled(&mut self, arguments: &[Argument], work: u64, fuel: &mut u64) -> Result<Tried<Outcome>> {
        let interpreted = (self.may_be_endless || self.code.is_none()).then(|| {
            *fuel = fuel.saturating_sub(work / 2 + self.optimised.value_count() as u64 * 2);
            interpret(&self.optimised, arguments, work, fuel)
        });
        let (Some((jit, caller)), None | Some(Ok(_))) = (&mut self.code, &interpreted) else {
            return Ok(interpreted.expect("what cannot run is interpreted"));
        };
        let signature = &self.optimised.signature;
        let entry = jit.entry(&signature.name).expect("the kernel was compiled");
        let outcome = as_tuned(signature, arguments, |arguments| {
            // SAFETY: the code has this signature and suits this processor, and each buffer is as long as its shape says.
            unsafe { caller.call(entry, signature, arguments, Position::PageEnd) }
        });
        Ok(accepted(outcome.map_err(|cause| cannot_call(&self.optimised, cause))?))
    }
}

/// Interprets a call that took `work` in real numbers.
fn interpret(function: &Function, arguments: &[Argument], work: u64, fuel: &mut u64) -> Tried<Outcome> {
    let most = EXPANSION * (work + function.op_count() as u64);
    let outcome =
        as_tuned(&function.signature, arguments, |arguments| interpret_with_fuel(function, arguments, most));
    *fuel = fuel.saturating_sub(if outcome.as_ref().is_err_and(|fault| *fault == Fault::OutOfFuel) {
        most
    } else {
        work / 4
    });
    accepted(outcome.map_err(|_| Miss::Refused)?)
}

fn accepted(outcome: Outcome) -> Tried<Outcome> {
    if outcome.status == Status::OK && outcome.broken_range.is_none() {
        Ok(outcome)
    } else {
        Err(Miss::Refused)
    }
}

fn cannot_call(kernel: &Function, cause: std::io::Error) -> Error {
    Error::input(format!("cannot call `{}`: {cause}", kernel.signature.name))
        .help("`--no-search` gives the bounds without running the code")
}

impl Deviation {
    fn new(lane: usize, computed: &Real, exact: &Real, is_written: [bool; 2]) -> Deviation {
        let errors = if computed == exact || computed.is_nan() && exact.is_nan() {
            [0.0; 2]
        } else if computed.is_finite() && exact.is_finite() {
            let difference = Real::apply(Arith::Sub, &[computed, exact], 64);
            let ratio = Real::apply(Arith::Div, &[&difference, exact], 64);
            [difference, ratio].map(|error| error.to_f64().abs())
        } else {
            [f64::INFINITY; 2]
        };
        Deviation { lane, computed: computed.to_f64(), exact: exact.to_f64(), is_written, errors }
    }
}
