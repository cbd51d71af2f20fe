//! Times compiled kernels side by side, on random inputs within their ranges.

use std::time::{Duration, Instant};

use fastrand::Rng;
use nc_backend::{DirectCall, Jit};
use nc_dialects::{Argument, Mode, Parameter, Scalar, Signature, Status, Target};

use super::convert::tuned_arguments;
use crate::analyse::{Domains, Role, Style};
use crate::{Analysis, Error, Library, Program, Result, pipeline};

/// Sizes that are not given grow until the arrays have about this many numbers.
const LANES: usize = 1 << 16;

/// The most numbers for sizes that are given.
const MOST_LANES: usize = 1 << 28;

/// How often sizes and values are drawn, before a kernel is taken to refuse them all.
const ATTEMPTS: usize = 40;

/// Each kernel is timed this often, in turns, for at least this long.
const ROUNDS: usize = 15;
const ROUND: Duration = Duration::from_millis(2);

/// Arguments in the types of the source, which the untuned kernel accepts.
pub struct Workload {
    pub sizes: Vec<(String, i64)>,
    arguments: Vec<Argument>,
}

impl Workload {
    /// `None` if no call that was tried succeeds.
    pub fn find(untuned: &Code, analysis: &Analysis, given: &[(String, i64)]) -> Result<Option<Workload>> {
        let (signature, mut random) = (&analysis.kernel.signature, Rng::with_seed(0));
        let domains = Domains::new(&analysis.kernel, &analysis.report.inputs);
        let is_size = |position: &usize| domains.0[*position].role == Role::Size;
        let position = |(name, size): &(String, i64)| {
            let found =
                signature.parameters.iter().position(|parameter| parameter.name == *name).filter(is_size);
            Ok((
                found.ok_or_else(|| Error::usage(format!("`{}` has no size `{name}`", signature.name)))?,
                *size,
            ))
        };
        let given: Vec<(usize, i64)> = given.iter().map(position).collect::<Result<_>>()?;
        let mut sizes_near = |goal: i64, attempt: usize| {
            let mut sizes = domains.sizes_near(goal, attempt, &mut random);
            given.iter().for_each(|&(position, size)| sizes[position] = size);
            let total = domains
                .lane_counts(signature, &sizes)
                .and_then(|counts| counts.into_iter().try_fold(0, usize::checked_add));
            (sizes, total)
        };
        let goal = (0..16)
            .rev()
            .map(|power| 1 << power)
            .find(|&goal| sizes_near(goal, 0).1.is_some_and(|total| total <= LANES));
        for attempt in 0..ATTEMPTS {
            let (sizes, Some(..=MOST_LANES)) = sizes_near(goal.unwrap_or(256), attempt) else { continue };
            let mut random = Rng::with_seed(attempt as u64);
            let counts = domains.lane_counts(signature, &sizes).expect("they have been added up");
            let argument = |(position, parameter): (usize, &Parameter)| {
                let slot = &domains.0[position];
                let mut lanes = (0..counts[position]).map(|lane| match slot.role {
                    Role::Size => sizes[position] as u64,
                    Role::Input => slot.lane(lane).bits(slot.lane(lane).draw(Style::Ordinary, &mut random)),
                    Role::Output => 0,
                });
                if parameter.by_value().is_some() {
                    Argument::Scalar(lanes.next().unwrap_or(0))
                } else {
                    parameter.pack(lanes)
                }
            };
            let named = (0..sizes.len())
                .filter(is_size)
                .map(|position| (signature.parameters[position].name.clone(), sizes[position]));
            let workload = Workload {
                sizes: named.collect(),
                arguments: signature.parameters.iter().enumerate().map(argument).collect(),
            };
            if untuned.load(&workload)?.run(1).is_some() {
                return Ok(Some(workload));
            }
        }
        Ok(None)
    }

    /// The least seconds for a call of each, which is the same for the same code. `None` if one refuses the call.
    pub fn time<const N: usize>(&self, codes: [&Code; N]) -> Result<Option<[f64; N]>> {
        if N > 1 && codes.iter().all(|code| code.bytes == codes[0].bytes) {
            return Ok(self.time([codes[0]])?.map(|[seconds]| [seconds; N]));
        }
        let mut loaded: Vec<Loaded> = codes.iter().map(|code| code.load(self)).collect::<Result<_>>()?;
        let Some(once) = loaded[0].run(1) else { return Ok(None) };
        let (calls, mut least) = ((ROUND.as_secs_f64() / once.max(1e-8)).ceil() as usize, [f64::INFINITY; N]);
        for _ in 0..if once > 0.1 { 2 } else { ROUNDS } {
            for (least, loaded) in least.iter_mut().zip(&mut loaded) {
                let Some(seconds) = loaded.run(calls) else { return Ok(None) };
                *least = least.min(seconds);
            }
        }
        Ok(Some(least))
    }
}

/// The one kernel of a program, in memory.
pub struct Code {
    jit: Jit,
    signature: Signature,
    /// Its instructions, and its constants.
    bytes: [Vec<u8>; 2],
}

impl Code {
    /// This processor has to run the target.
    pub fn new(mut program: Program, target: &Target) -> Result<Code> {
        assert!(nc_backend::host_can_run(target));
        program.run(pipeline::PASSES, target)?;
        let signature = program.module.kernels[0].signature.clone();
        let image = Library::new(&program, target)?.image;
        let jit = Jit::new(&image).map_err(|cause| cannot_time(&signature, cause))?;
        Ok(Code { jit, signature, bytes: [image.code, image.data] })
    }

    fn load(&self, workload: &Workload) -> Result<Loaded<'_>> {
        let arguments = tuned_arguments(&self.signature, &workload.arguments);
        let mut buffers = Vec::new();
        let word = |(position, argument): (usize, Argument)| match argument {
            Argument::Buffer(first) => {
                // Each starts on a cache line, and at another place in its page.
                let mut memory = vec![0; first.len() + 8192];
                let start = memory.as_ptr().align_offset(4096) + 320 * position % 4096;
                memory[start..][..first.len()].copy_from_slice(&first);
                let (address, is_state) = (
                    memory[start..].as_mut_ptr() as u64,
                    self.signature.parameters[position].mode == Mode::Mut,
                );
                buffers.push((memory, start, is_state.then_some(first)));
                address
            }
            argument => argument.lanes(Scalar::U64).first().copied().unwrap_or(0),
        };
        let words: Vec<u64> = arguments.into_iter().enumerate().map(word).collect();
        let entry = self.jit.entry(&self.signature.name).expect("the kernel was compiled");
        let call = DirectCall::new(entry, &self.signature, &words)
            .map_err(|cause| cannot_time(&self.signature, cause))?;
        Ok(Loaded { _code: self, call, buffers })
    }
}

struct Loaded<'c> {
    _code: &'c Code,
    call: DirectCall,
    /// The memory of each array, where in that it starts, and for a `mut` one what each call has to find there.
    buffers: Vec<(Vec<u8>, usize, Option<Vec<u8>>)>,
}

impl Loaded<'_> {
    /// The mean seconds of this many calls, if all succeed.
    #[allow(unsafe_code)]
    fn run(&mut self, calls: usize) -> Option<f64> {
        let batch = if self.buffers.iter().any(|(.., first)| first.is_some()) { 1 } else { calls };
        let mut total = Duration::ZERO;
        for _ in 0..calls / batch {
            for (memory, start, first) in &mut self.buffers {
                first.iter().for_each(|first| memory[*start..][..first.len()].copy_from_slice(first));
            }
            let start = Instant::now();
            // SAFETY: the code is mapped and suits this processor, and each buffer is as long as its shape says.
            let succeeds = (0..batch).all(|_| unsafe { self.call.call() } == Status::OK);
            total += succeeds.then(|| start.elapsed())?;
        }
        Some(total.as_secs_f64() / calls as f64)
    }
}

fn cannot_time(signature: &Signature, cause: std::io::Error) -> Error {
    Error::input(format!("cannot time `{}`: {cause}", signature.name))
}
