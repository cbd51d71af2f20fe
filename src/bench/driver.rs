//! Makes the calls to time, from a kernel's signature and what the user says of its parameters.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use nc_analysis::errors::{Liberties, analyse};
use nc_dialects::{Argument, Function, Mode, ParameterType, Signature, Status};

use super::timing::Code;
use crate::analyse::{Domains, Style};
use crate::call::{is_size, read, status_error};
use crate::{Call, Error, Input, Program, Result, describe, with_large_stack};

/// Sizes that are not given grow until the arrays have about this many numbers.
const LANES: usize = 1 << 16;

/// The most numbers for sizes that are given.
const MOST_LANES: usize = 1 << 29;

/// How often sizes and values are drawn, before a kernel is taken to refuse them all.
const ATTEMPTS: usize = 40;

const LONGEST_SWEEP: usize = 1000;

pub struct Driver {
    /// With the types of the source.
    kernel: Function,
    domains: Domains,
    /// The values of each size that is given. Those with several go in step.
    sweeps: BTreeMap<usize, Vec<i64>>,
    data: Vec<(String, Input)>,
    /// The one element of each constant array.
    constants: BTreeMap<usize, Vec<u8>>,
}

/// Arguments in the types of the source, which the kernel accepts.
pub struct Workload {
    pub sizes: Vec<(String, i64)>,
    pub arguments: Vec<Argument>,
}

impl Driver {
    /// For a program of one kernel. What is not assigned comes from its `#[bench]`, or else is made up.
    pub fn new(program: &Program, assignments: &[(String, Input)]) -> Result<Driver> {
        let kernel = program.traced_with(false)?.kernels.swap_remove(0);
        let has_ranges = !kernel.signature.ranges.is_empty();
        let mut ranges = with_large_stack(|| has_ranges.then(|| analyse(&kernel, &Liberties::NONE).inputs))
            .unwrap_or_default();
        let (mut sweeps, mut data, mut constants) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
        for (position, input) in given(&kernel.signature, &program.source_paths()[0], assignments)? {
            let parameter = &kernel.signature.parameters[position];
            let refuse = |cause: String| {
                Error::usage(format!("cannot read the value of `{}`: {cause}", parameter.name))
            };
            match &input {
                Input::Text(text) if is_size(&kernel.signature, position) => {
                    _ = sweeps.insert(position, sweep(text).map_err(refuse)?)
                }
                Input::Text(text) if let Some(ends) = text.split_once("..") => {
                    ranges.insert(position, range(ends, parameter.lane_type().is_real()).map_err(refuse)?);
                }
                Input::Text(_)
                    if !describe::shape(parameter).is_empty()
                        && let array = read(parameter, &input)?
                        && array.shape.is_empty() =>
                {
                    _ = constants.insert(position, array.bytes)
                }
                _ => data.push((parameter.name.clone(), input)),
            }
        }
        let driver = Driver { domains: Domains::new(&kernel, &ranges), kernel, sweeps, data, constants };
        match driver.sweeps.values().all(|values| [1, driver.points()].contains(&values.len())) {
            true => Ok(driver),
            false => Err(Error::usage("the sweeps go in step, so they must be equally long")),
        }
    }

    /// How many workloads there are.
    pub fn points(&self) -> usize {
        self.sweeps.values().map(Vec::len).max().unwrap_or(1)
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.data
            .iter()
            .filter_map(|(_, input)| if let Input::File(path, _) = input { Some(path.clone()) } else { None })
            .collect()
    }

    /// The name of the first size that is swept.
    pub fn swept(&self) -> Option<&str> {
        let (&position, _) = self.sweeps.iter().find(|(_, values)| values.len() > 1)?;
        Some(&self.kernel.signature.parameters[position].name)
    }

    /// The same each time. The error is the last refusal, if the code has refused all that was tried.
    pub fn workload(&self, point: usize, code: &Code) -> Result<std::result::Result<Workload, Error>> {
        let (signature, mut random) = (&self.kernel.signature, Rng::with_seed(0));
        let name = |position: usize| signature.parameters[position].name.clone();
        let with_sizes = |sizes: &mut dyn Iterator<Item = (usize, i64)>| -> Vec<(String, Input)> {
            sizes
                .map(|(position, size)| (name(position), Input::Text(size.to_string())))
                .chain(self.data.clone())
                .collect()
        };
        let stated =
            || self.sweeps.iter().map(|(&position, values)| (position, values[point.min(values.len() - 1)]));
        let known = Call::known_sizes(signature, &with_sizes(&mut stated()))?;
        let is_extent = |position: &usize| signature.parameters[*position].ty == ParameterType::Size;
        let mut sizes_near = |goal: i64, attempt: usize| {
            let drawn = self.domains.sizes_near(goal, attempt, &mut random).into_iter().enumerate();
            let size = |(position, drawn): (usize, i64)| {
                known[position].unwrap_or(if is_extent(&position) { drawn } else { 1 })
            };
            let sizes: Vec<i64> = drawn.map(size).collect();
            let counts = self.domains.lane_counts(signature, &sizes);
            (sizes, counts.and_then(|counts| counts.into_iter().try_fold(0, usize::checked_add)))
        };
        let goal = (4..16)
            .rev()
            .map(|power| 1 << power)
            .find(|&goal| sizes_near(goal, 0).1.is_some_and(|total| total <= LANES));
        let mut refusal =
            Error::input(format!("the sizes make no arrays, or ones of more than {MOST_LANES} numbers"));
        for attempt in 0..ATTEMPTS {
            let (sizes, Some(total @ ..=MOST_LANES)) = sizes_near(goal.unwrap_or(256), attempt) else {
                continue;
            };
            let extents = || (0..sizes.len()).filter(is_extent).map(|position| (position, sizes[position]));
            let inputs =
                with_sizes(&mut extents().chain(stated().filter(|(position, _)| !is_extent(position))));
            let mut random = Rng::with_seed(attempt as u64);
            let call = Call::bind_or(
                signature,
                &inputs,
                Some(&mut |position, count| self.fill(position, count, &mut random)),
            )?;
            let arguments = call.into_arguments();
            match code.on(&code.arrays(&arguments)?)?.call() {
                Status::OK => {
                    return Ok(Ok(Workload {
                        sizes: extents().map(|(at, size)| (name(at), size)).collect(),
                        arguments,
                    }));
                }
                status => refusal = status_error(signature, status),
            }
            if total > 16 * LANES && attempt > 0 {
                break;
            }
        }
        Ok(Err(refusal.help("give sizes and data that it accepts, as in `n=1000 index=0..1000 x=data.npy`")))
    }

    /// So many elements for a parameter.
    fn fill(&self, position: usize, count: usize, random: &mut Rng) -> Vec<u8> {
        if let Some(element) = self.constants.get(&position) {
            return element.repeat(count);
        }
        let slot = &self.domains.0[position];
        let lanes = (0..count * slot.lanes.len())
            .map(|lane| slot.lane(lane).bits(slot.lane(lane).draw(Style::Ordinary, random)));
        match self.kernel.signature.parameters[position].pack(lanes) {
            Argument::Buffer(bytes) => bytes,
            _ => unreachable!("it packs a buffer"),
        }
    }
}

/// By position. Data that is assigned has sizes of its own, so those of the annotation then give way.
fn given(
    signature: &Signature,
    source: &Path,
    assignments: &[(String, Input)],
) -> Result<BTreeMap<usize, Input>> {
    let spread = |list: &[(String, Input)]| -> Result<BTreeMap<usize, Input>> {
        let mut inputs = BTreeMap::new();
        for (name, input) in list {
            let (more, input) = match input {
                Input::Text(text)
                    if let Some((names, last)) =
                        text.rsplit_once('=').filter(|(names, _)| !names.ends_with('.')) =>
                {
                    (names, Input::Text(last.into()))
                }
                other => ("", other.clone()),
            };
            for name in more.split_terminator('=').map(str::trim).chain([&name[..]]) {
                let found = signature
                    .parameters
                    .iter()
                    .position(|parameter| parameter.name == name && parameter.mode != Mode::Result);
                let position = found
                    .ok_or_else(|| Error::usage(format!("`{}` has no parameter `{name}`", signature.name)))?;
                if inputs.insert(position, input.clone()).is_some() {
                    return Err(Error::usage(format!("`{name}` is given twice")));
                }
            }
        }
        Ok(inputs)
    };
    let beside_source = |(name, value): &(String, String)| {
        (name.clone(), Input::new(value).located(&|path| source.with_file_name(path)))
    };
    let mut inputs = spread(&Vec::from_iter(signature.bench.iter().map(beside_source)))?;
    if assignments.iter().any(|(_, input)| matches!(input, Input::File(..))) {
        inputs.retain(|&position, _| !is_size(signature, position));
    }
    inputs.extend(spread(assignments)?);
    Ok(inputs)
}

/// `N`, `FIRST:LAST:STEP`, or `FIRST:LAST:xFACTOR`.
fn sweep(text: &str) -> std::result::Result<Vec<i64>, String> {
    let number = |digits: &str| {
        let size = digits.trim().replace('_', "").parse().ok().filter(|&size: &i64| size >= 0);
        size.ok_or_else(|| format!("expected a size such as `1000`, or a sweep such as `1000:2000:100` or `64:4096:x2`, found `{text}`"))
    };
    let [first, last, step] = text.split(':').collect::<Vec<&str>>()[..] else {
        return Ok(vec![number(text)?]);
    };
    let (factor, step) = match step.trim().strip_prefix('x') {
        Some(factor) => (number(factor)?, 0),
        None => (1, number(step)?),
    };
    let (next, last) = (|&size: &i64| size.checked_mul(factor)?.checked_add(step), number(last)?);
    let sizes = std::iter::successors(Some(number(first)?), next).take_while(|&size| size <= last);
    let sizes: Vec<i64> = sizes.take(LONGEST_SWEEP + 1).collect();
    let is_sound = (1..=LONGEST_SWEEP).contains(&sizes.len()) && sizes.is_sorted_by(|a, b| a < b);
    if is_sound { Ok(sizes) } else { Err(format!("a sweep must rise, in 1 to {LONGEST_SWEEP} steps")) }
}

/// As in the language, `..` leaves out the last integer.
fn range((low, high): (&str, &str), is_real: bool) -> std::result::Result<[f64; 2], String> {
    let last = high.strip_prefix('=').map_or((high, f64::from(!is_real)), |high| (high, 0.0));
    match (low.trim().parse::<f64>(), last.0.trim().parse::<f64>()) {
        (Ok(low), Ok(high)) if low <= high - last.1 => Ok([low, high - last.1]),
        _ => Err("expected a range such as `-1..1`, with something in it".into()),
    }
}
