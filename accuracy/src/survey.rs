//! Finds the worst error of each version of one function.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};

use nc::Target;
use nc_dialects::{Accuracy, Arith};

use crate::Result;
use crate::compiled::Compiled;
use crate::float::Float;
use crate::inputs;
use crate::reference::{Reference, Wide};

/// How many inputs are tried at a time.
const BATCH: u64 = 4096;

#[derive(Clone, Copy)]
pub enum Coverage {
    /// The hard cases, and this many random inputs.
    Samples(u64),
    /// Each of the 2^32 arguments of an `f32` function.
    All,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Worst {
    pub ulps: f64,
    pub arguments: [f64; 2],
    pub result: f64,
}

impl Worst {
    pub fn is_within(&self, accuracy: Accuracy) -> bool {
        self.ulps < if accuracy == Accuracy::Tight { 1.0 } else { 4.0 }
    }
}

/// The worst case of each of [`Accuracy::ALL`].
pub fn survey<T: Float>(
    op: Arith,
    coverage: Coverage,
    target: &Target,
    reference: &Reference<T>,
) -> Result<[Worst; 3]> {
    let compile = |accuracy| Compiled::new(op, accuracy, target);
    let versions: Vec<Compiled<T>> = Accuracy::ALL.into_iter().map(compile).collect::<Result<_>>()?;
    let next = AtomicU64::new(0);
    let work = || {
        let mut trial = Trial::default();
        while trial.fill(op, coverage, next.fetch_add(1, Ordering::Relaxed)) {
            trial.run(op, &versions, reference);
        }
        trial.worst
    };
    let found: Vec<[Worst; 3]> = std::thread::scope(|scope| {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().expect("a worker does not panic")).collect()
    });
    Ok(std::array::from_fn(|version| {
        let each = found.iter().map(|worst| worst[version]);
        each.max_by(|a, b| a.ulps.total_cmp(&b.ulps)).unwrap_or_default()
    }))
}

/// One thread's buffers, and what it has found.
#[derive(Default)]
struct Trial<T> {
    x: Vec<T>,
    y: Vec<T>,
    values: Vec<Wide>,
    results: Vec<T>,
    ulps: Vec<f64>,
    worst: [Worst; 3],
}

impl<T: Float> Trial<T> {
    /// Takes the inputs of a batch, unless that is past the last.
    fn fill(&mut self, op: Arith, coverage: Coverage, batch: u64) -> bool {
        let pairs = match coverage {
            Coverage::All if batch < (1 << 32) / BATCH => {
                (0..BATCH as u32).map(|k| [T::from_lane(batch * BATCH + u64::from(k)); 2]).collect()
            }
            Coverage::Samples(_) if batch == 0 => inputs::hard(op),
            Coverage::Samples(count) if batch <= count.div_ceil(BATCH) => {
                inputs::random(op, BATCH as usize, batch)
            }
            Coverage::All | Coverage::Samples(_) => return false,
        };
        [self.x, self.y] = [0, 1].map(|position| pairs.iter().map(|pair| pair[position]).collect());
        true
    }

    fn run(&mut self, op: Arith, versions: &[Compiled<T>], reference: &Reference<T>) {
        let (arguments, range) = ([&self.x[..], &self.y[..]], range(op));
        reference.true_values(op, arguments, &mut self.values);
        for ((version, accuracy), worst) in versions.iter().zip(Accuracy::ALL).zip(&mut self.worst) {
            version.apply(arguments, &mut self.results);
            reference.errors(&self.values, &self.results, accuracy == Accuracy::Tight, &mut self.ulps);
            let error = |((&ulps, &result), &x): ((&f64, &T), &T)| {
                let strays = (result.into() < *range.start()) | (result.into() > *range.end());
                let misses_limit = x.into().is_infinite() & (ulps >= 0.5);
                if strays | misses_limit { f64::INFINITY } else { ulps }
            };
            let errors = || self.ulps.iter().zip(&self.results).zip(&self.x).map(error);
            if errors().filter(|&ulps| ulps > worst.ulps).count() > 0 {
                let (k, ulps) =
                    errors().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).expect("one is worse");
                let arguments = arguments.map(|list| list[k].into());
                *worst = Worst { ulps, arguments, result: self.results[k].into() };
            }
        }
    }
}

/// What no result may leave, however small the error. The range analysis counts on this.
fn range(op: Arith) -> RangeInclusive<f64> {
    match op {
        Arith::Sin | Arith::Cos | Arith::SinPi | Arith::CosPi | Arith::Tanh | Arith::Erf => -1.0..=1.0,
        Arith::Exp | Arith::Exp2 | Arith::Hypot | Arith::Acos => 0.0..=f64::INFINITY,
        Arith::Expm1 => -1.0..=f64::INFINITY,
        Arith::Cosh => 1.0..=f64::INFINITY,
        _ => f64::NEG_INFINITY..=f64::INFINITY,
    }
}
