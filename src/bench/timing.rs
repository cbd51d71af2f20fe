//! Times compiled kernels in turns.

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use memmap2::MmapMut;
use nc_backend::{DirectCall, Jit};
use nc_dialects::{Argument, Mode, Scalar, Signature, Status, Target};

use crate::precision::tuned_arguments;
use crate::{Error, Library, Program, Result, pipeline};

/// Calls are made in batches of about this length, between which the `mut` arrays are put back. One call might be shorter than
/// a look at the clock.
const BATCH_SECONDS: f64 = 5e-6;

/// A kernel keeps its turn for at least this long.
const TURN_SECONDS: f64 = 4e-4;

/// The one kernel of a program, in memory.
pub struct Code {
    jit: Jit,
    pub signature: Signature,
    /// Its instructions, and its constants.
    pub bytes: [Vec<u8>; 2],
}

impl Code {
    pub fn new(mut program: Program, target: &Target) -> Result<Code> {
        crate::library::expect_host(target)?;
        program.run(pipeline::PASSES, target)?;
        let signature = program.module.kernels[0].signature.clone();
        let image = Library::new(&program, target)?.image;
        let jit = Jit::new(&image).map_err(|cause| cannot_time(&signature, cause))?;
        Ok(Code { jit, signature, bytes: [image.code, image.data] })
    }

    /// Memory for arguments that have the types of the source.
    pub fn arrays(&self, arguments: &[Argument]) -> Result<Arrays> {
        let mut arrays = Arrays { words: Vec::new(), buffers: Vec::new() };
        for (position, argument) in tuned_arguments(&self.signature, arguments).into_iter().enumerate() {
            let Argument::Buffer(first) = argument else {
                arrays.words.push(argument.lanes(Scalar::U64).first().copied().unwrap_or(0));
                continue;
            };
            // Each starts on a cache line, and at another place in its page.
            let (start, mode) = (320 * position % 4096, self.signature.parameters[position].mode);
            let mut memory = MmapMut::map_anon(start + first.len() + 1)
                .map_err(|cause| cannot_time(&self.signature, cause))?;
            memory[start..][..first.len()].copy_from_slice(&first);
            arrays.words.push(memory[start..].as_mut_ptr() as u64);
            let (length, first) = (first.len(), if mode == Mode::In { Vec::new() } else { first });
            arrays.buffers.push(Buffer {
                position,
                mode,
                memory: memory.into(),
                place: start..start + length,
                first,
            });
        }
        Ok(arrays)
    }

    /// The arrays must be from code with the same parameters.
    pub fn on<'a>(&'a self, arrays: &'a Arrays) -> Result<Runner<'a>> {
        let entry = self.jit.entry(&self.signature.name).expect("the kernel was compiled");
        let places =
            DirectCall::places(&self.signature).map_err(|cause| cannot_time(&self.signature, cause))?;
        let call = DirectCall::new(entry, &places, &arrays.words);
        Ok(Runner { _code: self, arrays, call })
    }
}

pub struct Arrays {
    words: Vec<u64>,
    buffers: Vec<Buffer>,
}

struct Buffer {
    position: usize,
    mode: Mode,
    memory: Mutex<MmapMut>,
    place: std::ops::Range<usize>,
    /// What a call has to find there, if it may write there.
    first: Vec<u8>,
}

impl Buffer {
    fn memory(&self) -> MutexGuard<'_, MmapMut> {
        self.memory.lock().expect("a copy cannot panic")
    }
}

impl Arrays {
    /// The least that a call moves, if it uses all of them.
    pub fn traffic(&self) -> usize {
        self.buffers
            .iter()
            .map(|buffer| buffer.place.len() * if buffer.mode == Mode::Mut { 2 } else { 1 })
            .sum()
    }

    pub fn bytes(&self) -> usize {
        self.buffers.iter().map(|buffer| buffer.place.len()).sum()
    }

    fn put_back(&self, is_wanted: impl Fn(Mode) -> bool) {
        for buffer in self.buffers.iter().filter(|buffer| is_wanted(buffer.mode)) {
            buffer.memory()[buffer.place.clone()].copy_from_slice(&buffer.first);
        }
    }
}

pub struct Runner<'a> {
    _code: &'a Code,
    arrays: &'a Arrays,
    call: DirectCall,
}

impl Runner<'_> {
    /// The status of one call on fresh arrays, and what it has written, by position.
    pub fn outputs(&self) -> (Status, Vec<(usize, Argument)>) {
        self.arrays.put_back(|mode| mode != Mode::In);
        let status = self.call();
        let written = self.arrays.buffers.iter().filter(|buffer| buffer.mode != Mode::In);
        let output = |buffer: &Buffer| {
            (buffer.position, Argument::Buffer(buffer.memory()[buffer.place.clone()].to_vec()))
        };
        (status, written.map(output).collect())
    }

    #[allow(unsafe_code)]
    pub fn call(&self) -> Status {
        // SAFETY: the code is mapped and suits this processor, and each buffer is as long as its shape says.
        unsafe { self.call.call() }
    }

    /// The mean seconds of a call, if all succeed.
    fn time(&self, Pace { batch, batches }: Pace) -> Option<f64> {
        let mut total = Duration::ZERO;
        for _ in 0..batches {
            self.arrays.put_back(|mode| mode == Mode::Mut);
            let start = Instant::now();
            total += (0..batch).all(|_| self.call() == Status::OK).then(|| start.elapsed())?;
        }
        Some(total.as_secs_f64() / (batch * batches) as f64)
    }

    /// `None` if a call fails.
    pub fn pace(&self) -> Option<Pace> {
        let (single, enough) =
            (Pace { batch: 1, batches: 1 }, |goal: f64, each: f64| (goal / each.max(1e-9)).ceil() as usize);
        let first = self.time(single)?;
        let once = if first < TURN_SECONDS { self.time(Pace { batch: 1, batches: 3 })? } else { first };
        let batch = enough(BATCH_SECONDS, once);
        let pace = Pace { batch, batches: enough(TURN_SECONDS, once * batch as f64) };
        // What a kernel has made of its `mut` arrays may be outside their ranges.
        Some(if batch == 1 || self.time(Pace { batch, ..single }).is_some() {
            pace
        } else {
            Pace { batch: 1, batches: pace.batches * batch }
        })
    }
}

/// How many calls make a turn.
#[derive(Clone, Copy)]
pub struct Pace {
    batch: usize,
    batches: usize,
}

/// The seconds for a call of each kernel, in each round. `goes_on` sees those so far. `None` if a call fails.
pub fn in_turns(
    runners: &[Runner],
    pace: Pace,
    mut goes_on: impl FnMut(&[Vec<f64>]) -> bool,
) -> Option<Vec<Vec<f64>>> {
    let mut samples = vec![Vec::new(); runners.len()];
    while samples[0].is_empty() || goes_on(&samples) {
        // None is always first.
        let first = samples[0].len();
        for position in (first..first + runners.len()).map(|position| position % runners.len()) {
            samples[position].push(runners[position].time(pace)?);
        }
    }
    Some(samples)
}

/// For [`in_turns`]: at least so many rounds, and then more for as long as there is time.
pub fn rounds(fewest: usize, time: Duration) -> impl Fn(&[Vec<f64>]) -> bool {
    let start = Instant::now();
    move |samples| samples[0].len() < fewest || start.elapsed() < time
}

/// Other work on the machine only ever adds time.
pub fn least(samples: &[f64]) -> f64 {
    samples.iter().copied().fold(f64::INFINITY, f64::min)
}

/// The least seconds for a call of each, which is the same for the same code. `None` if one refuses the call.
pub fn compare<const N: usize>(codes: [&Code; N], arguments: &[Argument]) -> Result<Option<[f64; N]>> {
    let distinct = if codes.iter().all(|code| code.bytes == codes[0].bytes) { &codes[..1] } else { &codes };
    let arrays: Vec<Arrays> = distinct.iter().map(|code| code.arrays(arguments)).collect::<Result<_>>()?;
    let runners: Vec<Runner> =
        distinct.iter().zip(&arrays).map(|(code, arrays)| code.on(arrays)).collect::<Result<_>>()?;
    let samples =
        runners[0].pace().and_then(|pace| in_turns(&runners, pace, rounds(2, Duration::from_millis(60))));
    Ok(samples.map(|samples| std::array::from_fn(|position| least(&samples[position % samples.len()]))))
}

fn cannot_time(signature: &Signature, cause: std::io::Error) -> Error {
    Error::input(format!("cannot time `{}`: {cause}", signature.name))
}
