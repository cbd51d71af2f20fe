//! Compiles, checks and times candidates on this machine.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nc_dialects::{Argument, Knobs, Parameter, Settings, Status, Target};
use nc_tune::file::{self, Entry, Named};
use serde::{Deserialize, Serialize};

use crate::bench::timing::{Arrays, Code, Pace, in_turns, least, rounds};
use crate::bench::{Driver, Workload};
use crate::{Error, Input, Program, Result};

/// A candidate that starts so much slower than the best is given up at once.
const HOPELESS: f64 = 1.25;

/// A candidate hangs if it takes this many times as long as it should, and this long besides.
const PATIENCE: (u32, Duration) = (50, Duration::from_secs(5));

/// What a search asks for. It is plain data, so that it can go to another machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    /// Which of the sizes of the sweep.
    pub point: usize,
    pub settings: Named,
    pub effort: Effort,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effort {
    /// With the least ratio so far.
    Quick(f64),
    /// As `nc compile` would build it, and for longer.
    Final,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub processor: String,
    pub sizes: Vec<(String, i64)>,
    /// Each knob and loop that the passes have asked about, the cost model's value, and all that are legal.
    pub offers: Vec<(String, u32, u32, Vec<u32>)>,
    /// The settings that they have taken.
    pub taken: Named,
    /// The seconds for a call, untuned and with those, as timed in turns. The error says why they do not count.
    pub seconds: std::result::Result<[f64; 2], String>,
}

/// Whatever carries out tasks.
pub trait Evaluator {
    /// How many it can work on at once.
    fn width(&self) -> usize;

    fn run(&mut self, tasks: &[Task]) -> Result<Vec<Trial>>;
}

/// The evaluator that works here, on one task at a time.
pub struct Bench {
    program: Program,
    target: Target,
    driver: Driver,
    untuned: Code,
    stage: Option<Stage>,
}

struct Stage {
    point: usize,
    sizes: Vec<(String, i64)>,
    arrays: Arrays,
    pace: Pace,
    /// How long it has taken to find that.
    warm_up: Duration,
    /// By a hash of their code, since many settings change nothing.
    known: HashMap<u64, std::result::Result<[f64; 2], String>>,
}

impl Evaluator for Bench {
    fn width(&self) -> usize {
        1
    }

    fn run(&mut self, tasks: &[Task]) -> Result<Vec<Trial>> {
        tasks.iter().map(|task| self.trial(task)).collect()
    }
}

impl Bench {
    /// For a program of one kernel, on which no pass has run.
    pub fn new(program: &Program, target: &Target, assignments: &[(String, Input)]) -> Result<Bench> {
        let (driver, untuned) = (Driver::new(program, assignments)?, Code::new(program.clone(), target)?);
        Ok(Bench {
            program: program.with_kernel(Clone::clone),
            target: target.clone(),
            driver,
            untuned,
            stage: None,
        })
    }

    pub fn trial(&mut self, task: &Task) -> Result<Trial> {
        let mut stage = match self.stage.take().filter(|stage| stage.point == task.point) {
            Some(stage) => stage,
            None => self.stage(task.point)?,
        };
        let settings = file::settings(&task.settings).map_err(Error::input)?;
        let knobs = Arc::new(Knobs::new(&self.program.module.kernels[0], settings));
        let compiled = catch_unwind(AssertUnwindSafe(|| self.compile(&knobs, &stage, task.effort)));
        let seconds = compiled.unwrap_or_else(|_| Err("nc has failed on it".into())).and_then(|code| {
            let hash = stage.known.hasher().hash_one(&code.bytes);
            let known = stage.known.get(&hash).filter(|_| task.effort != Effort::Final).cloned();
            let seconds = known.unwrap_or_else(|| self.measure(&code, &stage, task.effort));
            stage.known.insert(hash, seconds.clone());
            seconds
        });
        let refused = knobs.refused();
        let taken: Settings =
            knobs.settings.clone().into_iter().filter(|(dial, _)| !refused.contains_key(dial)).collect();
        let offer = |((knob, number), offer): (nc_dialects::Dial, nc_dialects::Offer)| {
            (knob.name().into(), number, offer.usual, offer.values.into_iter().collect())
        };
        let (offers, sizes) = (knobs.offers().into_iter().map(offer).collect(), stage.sizes.clone());
        self.stage = Some(stage);
        Ok(Trial {
            processor: nc_backend::processor_name(),
            sizes,
            offers,
            taken: file::named(&taken),
            seconds,
        })
    }

    fn stage(&self, point: usize) -> Result<Stage> {
        let Workload { sizes, arguments } = self.driver.workload(point, &self.untuned)??;
        let (arrays, start) = (self.untuned.arrays(&arguments)?, Instant::now());
        let pace = self
            .untuned
            .on(&arrays)?
            .pace()
            .ok_or_else(|| Error::internal("a call has failed only the second time"))?;
        Ok(Stage { point, sizes, arrays, pace, warm_up: start.elapsed(), known: HashMap::new() })
    }

    fn compile(
        &self,
        knobs: &Arc<Knobs>,
        stage: &Stage,
        effort: Effort,
    ) -> std::result::Result<Code, String> {
        let mut program = self.program.clone();
        if effort == Effort::Final {
            let entry = Entry { sizes: BTreeMap::from_iter(stage.sizes.clone()), ..Entry::default() };
            let version = program.version(0, knobs.clone(), entry.reach(&[]), &self.target)?;
            program.module.kernels[0].versions.push(version);
        } else {
            program.module.kernels[0].knobs = Some(knobs.clone());
        }
        Code::new(program, &self.target).map_err(|error| error.to_string())
    }

    fn measure(&self, code: &Code, stage: &Stage, effort: Effort) -> std::result::Result<[f64; 2], String> {
        let is_exact = crate::analyse::liberties::takes_none(&self.program.module.kernels[0]);
        let (fewest, time) = if effort == Effort::Final {
            (7, Duration::from_millis(250))
        } else {
            (2, Duration::from_millis(12))
        };
        let work = || {
            let runners = [self.untuned.on(&stage.arrays), code.on(&stage.arrays)]
                .map(|runner| runner.expect("it has run before"));
            let [(_, expected), (status, found)] = runners.each_ref().map(|runner| runner.outputs());
            let agree = |((position, expected), (_, found)): (&(usize, Argument), &(usize, Argument))| {
                expected == found
                    || is_close(&code.signature.parameters[*position], [expected, found], is_exact)
            };
            if status != Status::OK || !expected.iter().zip(&found).all(agree) {
                return Err("its results differ from the untuned ones".to_string());
            }
            // What looks like the best so far is timed for longer, as the search will go on from it.
            let (has_time, has_more_time) = (rounds(fewest, time), rounds(2 * fewest, 4 * time));
            let goes_on = |samples: &[Vec<f64>]| match effort {
                Effort::Quick(best) if ratio(samples) < best => has_more_time(samples),
                Effort::Quick(best) => {
                    has_time(samples) && least(&samples[1]) < HOPELESS * best * least(&samples[0])
                }
                Effort::Final => has_time(samples),
            };
            let samples = in_turns(&runners, stage.pace, goes_on).ok_or("a call has failed")?;
            Ok([1.0, ratio(&samples)].map(|ratio| ratio * least(&samples[0])))
        };
        let limit = PATIENCE.1 + stage.warm_up * PATIENCE.0 * fewest as u32;
        let seconds = nc_tune::isolated(limit, work)??;
        Ok(if code.bytes == self.untuned.bytes { [seconds[0]; 2] } else { seconds })
    }
}

/// The median over the rounds, in each of which both have met much the same noise.
fn ratio(samples: &[Vec<f64>]) -> f64 {
    let mut ratios: Vec<f64> =
        samples[0].iter().zip(&samples[1]).map(|(untuned, own)| own / untuned).collect();
    ratios.sort_by(f64::total_cmp);
    ratios[(ratios.len() - 1) / 2].midpoint(ratios[ratios.len() / 2])
}

/// All NaNs are equal. If rounding may differ, floats need only agree in the first half of the digits of the largest.
fn is_close(parameter: &Parameter, arguments: [&Argument; 2], is_exact: bool) -> bool {
    let [expected, found] = arguments.map(|argument| parameter.unpack(argument));
    let sizes = expected
        .iter()
        .filter(|(scalar, _)| scalar.is_float())
        .map(|&(scalar, bits)| scalar.to_float(bits).abs());
    let largest = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
    expected.into_iter().zip(found).all(|((scalar, a), (_, b))| {
        let is_near = || {
            (scalar.to_float(a) - scalar.to_float(b)).abs()
                <= largest * 0.5_f64.powi(scalar.digits() as i32 / 2)
        };
        a == b || scalar.is_float() && (scalar.is_nan(a) && scalar.is_nan(b) || !is_exact && is_near())
    })
}
