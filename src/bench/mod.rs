//! Times builds of a kernel side by side.

mod driver;
mod peak;
mod report;
pub(crate) mod timing;

use std::time::Duration;

use nc_dialects::{Argument, Function, Scalar, Target};

use crate::{Error, Input, Program, Result};
pub(crate) use driver::{Driver, Workload};
pub(crate) use report::{duration, sizes_text};
use timing::{Arrays, Code, Runner, in_turns, rounds};

/// One way to compile a program of one kernel.
pub struct Build {
    pub label: String,
    pub program: Program,
    pub target: Target,
}

/// `Display` gives what `nc bench` prints.
#[derive(Clone, Debug)]
pub struct Benchmark {
    pub kernel: String,
    pub processor: String,
    /// The size that changes from point to point.
    pub swept: Option<String>,
    /// Of one core, in operations a second on the kernel's widest floats.
    pub peak: Option<f64>,
    pub points: Vec<Point>,
}

#[derive(Clone, Debug)]
pub struct Point {
    pub sizes: Vec<(String, i64)>,
    /// Those of the source, on floats.
    pub operations: u64,
    /// Of the arrays, with a `mut` one counted twice.
    pub bytes: usize,
    /// Bytes a second, for simple loops over arrays as large.
    pub peak_traffic: f64,
    pub timings: Vec<Timing>,
}

#[derive(Clone, Debug)]
pub struct Timing {
    pub label: String,
    /// The seconds for a call in each round, the least first.
    pub samples: Vec<f64>,
    /// For each call. There are none where the system gives none.
    pub counters: Vec<(&'static str, f64)>,
}

/// Spends about `time` on each build at each size.
pub fn bench(builds: &[Build], assignments: &[(String, Input)], time: Duration) -> Result<Benchmark> {
    let (first, host) = (&builds[0], crate::target("native").expect("it is a target"));
    let (kernel, driver) = (first.program.kernel(None)?, Driver::new(&first.program, assignments)?);
    let codes: Vec<Code> =
        builds.iter().map(|build| Code::new(build.program.clone(), &build.target)).collect::<Result<_>>()?;
    let counting = Code::new(first.program.with_kernel(nc_rewrite::count_operations), &first.target)?;
    let point = |number: usize| {
        let Workload { sizes, mut arguments } = driver.workload(number, &codes[0])??;
        let is_alike = codes.iter().all(|code| code.signature.parameters == codes[0].signature.parameters);
        let arrays =
            codes[..if is_alike { 1 } else { codes.len() }].iter().map(|code| code.arrays(&arguments));
        let arrays: Vec<Arrays> = arrays.collect::<Result<_>>()?;
        let runners: Vec<Runner> = codes
            .iter()
            .zip(arrays.iter().cycle())
            .map(|(code, arrays)| code.on(arrays))
            .collect::<Result<_>>()?;
        let samples = runners[0]
            .pace()
            .and_then(|pace| in_turns(&runners, pace, rounds(3, time * builds.len() as u32)));
        let samples = samples.ok_or_else(|| Error::input("one build refuses a call that another accepts"))?;
        let timings = builds
            .iter()
            .zip(&runners)
            .zip(samples)
            .map(|((build, runner), samples)| Timing::new(build, runner, samples));
        let (timings, bytes) = (timings.collect(), [arrays[0].traffic(), arrays[0].bytes()]);
        drop(runners);
        drop(arrays);
        arguments.push(Argument::array(&[0_u64]));
        let (_, counted) = counting.on(&counting.arrays(&arguments)?)?.outputs();
        let operations = counted.last().map_or(0, |(_, count)| count.values()[0]);
        Ok(Point {
            sizes,
            operations,
            bytes: bytes[0],
            peak_traffic: peak::traffic(bytes[1], &host)?,
            timings,
        })
    };
    Ok(Benchmark {
        kernel: kernel.signature.written_name().into(),
        processor: nc_backend::processor_name(),
        swept: driver.swept().map(String::from),
        points: (0..driver.points()).map(point).collect::<Result<_>>()?,
        peak: widest_float(kernel).map(|scalar| peak::arithmetic(scalar, &host)).transpose()?,
    })
}

/// Halves are computed as `f32`.
fn widest_float(kernel: &Function) -> Option<Scalar> {
    let has_doubles = kernel.has_type(|ty| ty.scalar == Scalar::F64);
    kernel.has_type(|ty| ty.scalar.is_float()).then_some(if has_doubles { Scalar::F64 } else { Scalar::F32 })
}

impl Timing {
    fn new(build: &Build, runner: &Runner, mut samples: Vec<f64>) -> Timing {
        samples.sort_by(f64::total_cmp);
        let calls = (1e-3 / samples[0]).ceil().min(1e6);
        let counts = nc_tune::count_events(|| (0..calls as usize).for_each(|_| _ = runner.call()));
        let counters = counts.into_iter().map(|(name, count)| (name, count as f64 / calls)).collect();
        Timing { label: build.label.clone(), samples, counters }
    }

    pub fn seconds(&self) -> f64 {
        self.samples[0]
    }

    fn quartile(&self, number: usize) -> f64 {
        self.samples[(self.samples.len() - 1) * number / 4]
    }
}
