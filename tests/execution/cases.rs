//! The calls that directives ask for.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use fastrand::Rng;
use nc_dialects::{Argument, Mode, Outcome, Parameter, ParameterType, Scalar, Signature, Status};

use crate::directives::{Directive, assignments, lanes, values};

/// Lengths around the ends of unrolled loops, which take up to 256 elements an iteration.
const LONG_LENGTHS: [i64; 13] = [95, 96, 127, 128, 129, 191, 255, 256, 257, 300, 511, 513, 1031];
const WIDEST_VECTOR_BYTES: u32 = 64;

/// For every size but the last.
const OUTER_LENGTHS: [i64; 3] = [0, 1, 3];

/// A sweep of few sizes repeats them with fresh data, until it has this many calls.
const FEWEST_CALLS: usize = 150;

pub struct Case {
    pub label: String,
    pub arguments: Vec<Argument>,
    pub kind: CaseKind,
}

pub enum CaseKind {
    Stated(Stated),
    /// Its floats are moderate, so a model that changes values changes them only a little.
    Ordinary,
    Special,
}

/// What a `run` says must happen.
pub struct Stated {
    status: Status,
    /// The contents of some arguments, by position.
    contents: Vec<(usize, Argument)>,
}

impl Stated {
    pub fn check(&self, outcome: &Outcome, signature: &Signature) -> Result<(), String> {
        let mut expected =
            Outcome { status: self.status, broken_range: None, arguments: outcome.arguments.clone() };
        for (position, contents) in &self.contents {
            expected.arguments[*position] = contents.clone();
        }
        expected.expect_same(outcome, signature)
    }
}

fn position_of(signature: &Signature, name: &str) -> usize {
    let position = signature.parameters.iter().position(|parameter| parameter.name == name);
    position.unwrap_or_else(|| panic!("there is no parameter `{name}`"))
}

pub fn stated(signature: &Signature, directive: &Directive) -> Case {
    let (call, outcome) = directive.body.split_once("->").expect("a `run` needs a `->`");
    let parameters = &signature.parameters;
    let mut given = vec![None; parameters.len()];
    for (name, text) in assignments(call) {
        let position = position_of(signature, name);
        given[position] = Some(argument(signature, position, text));
    }
    let size = |position: usize| given[position].as_ref().map(|size| size.values::<i64>()[0]);
    let zero = |parameter: &Parameter| match parameter.by_value() {
        Some(_) => Argument::Scalar(0),
        None => {
            Argument::from_lanes(parameter.lane_type(), vec![0; parameter.lane_count(&size).unwrap_or(0)])
        }
    };
    let arguments = given
        .iter()
        .zip(parameters)
        .map(|(given, parameter)| given.clone().unwrap_or_else(|| zero(parameter)));

    let mut stated = Stated { status: Status::OK, contents: Vec::new() };
    let mut results = (0..parameters.len()).filter(|&position| parameters[position].mode == Mode::Result);
    for item in outcome.split_whitespace() {
        let (position, text) = match item.split_once('=') {
            Some((name, text)) => (position_of(signature, name), text),
            None if item.starts_with("NC_") => {
                stated.status = Status::from_name(item).expect("a known status");
                continue;
            }
            None => (results.next().expect("no more values than results"), item),
        };
        stated.contents.push((position, argument(signature, position, text)));
    }
    Case {
        label: format!("line {}", directive.line),
        arguments: arguments.collect(),
        kind: CaseKind::Stated(stated),
    }
}

fn argument(signature: &Signature, position: usize, text: &str) -> Argument {
    let parameter = &signature.parameters[position];
    if text == "null" {
        return Argument::Null;
    }
    if let Some((name, index)) =
        text.strip_prefix('&').and_then(|text| text.strip_suffix(']')?.split_once('['))
    {
        let offset = index.parse::<usize>().expect("an index") * parameter.element().bytes() as usize;
        return Argument::Inside { buffer: position_of(signature, name), offset };
    }
    let lanes = lanes(text, parameter);
    if parameter.by_value().is_some() { Argument::Scalar(lanes[0]) } else { parameter.pack(lanes) }
}

/// Calls on seeded data: for each choice of sizes, one with ordinary values and one with special ones.
pub fn sweep(signature: &Signature, body: &str) -> Vec<Case> {
    let mut lists = vec![None; signature.parameters.len()];
    assignments(body).for_each(|(name, list)| lists[position_of(signature, name)] = Some(list));
    let is_size = |&position: &usize| signature.parameters[position].ty == ParameterType::Size;
    let sizes: Vec<usize> = (0..lists.len()).filter(is_size).collect();
    let listed = |&position: &usize| {
        let bits = values(lists[position]?, Scalar::I64, &|_| None);
        Some(bits.into_iter().map(|bits| bits as i64).collect())
    };
    let choices = choices_of_sizes(signature, sizes.iter().map(listed).collect());
    let rounds = choices.len().max(FEWEST_CALLS / 2);
    let mut cases = Vec::new();
    for (round, choice) in choices.iter().cycle().take(rounds).enumerate() {
        let size =
            |name: &str| Some(choice[sizes.iter().position(|&size| size == position_of(signature, name))?]);
        let pool = |(parameter, list): (&Parameter, &Option<&str>)| {
            let scalars: BTreeSet<Scalar> =
                parameter.element().lanes().into_iter().map(|(_, scalar)| scalar).collect();
            let choices = |scalar: Scalar| Choices {
                scalar,
                listed: list.map_or(Vec::new(), |list| values(list, scalar, &size)),
                special: scalar.special_values(),
            };
            scalars.into_iter().map(choices).collect()
        };
        let pools: Vec<Vec<Choices>> = signature.parameters.iter().zip(&lists).map(pool).collect();
        // Rare special values leave a reduction something to compute, and frequent ones meet each other.
        let rarity = if round % 3 == 2 { choice.last().map_or(8, |&length| length as u32 + 1) } else { 2 };
        for (kind, rarity, name) in
            [(CaseKind::Ordinary, None, "ordinary"), (CaseKind::Special, Some(rarity), "special")]
        {
            let mut source =
                Source { signature, pools: &pools, rarity, random: Rng::with_seed(cases.len() as u64) };
            let arguments =
                signature.typed_arguments(choice, |parameter, scalar| source.lane(parameter, scalar));
            let label = format!("sizes {choice:?}, {name} data of round {round}");
            cases.extend(arguments.map(|arguments| Case { label, arguments, kind }));
        }
    }
    cases
}

/// Every combination of the listed or default lengths. Then each size in turn takes the short lengths that it
/// has not had, while the others stay small.
fn choices_of_sizes(signature: &Signature, listed: Vec<Option<Vec<i64>>>) -> Vec<Vec<i64>> {
    let short = short_lengths(signature);
    let default = |number: usize| match listed.len() - number {
        1 => short.clone().chain(LONG_LENGTHS.into_iter().filter(|length| !short.contains(length))).collect(),
        _ => OUTER_LENGTHS.into(),
    };
    let lengths: Vec<Vec<i64>> =
        (0..listed.len()).map(|number| listed[number].clone().unwrap_or_else(|| default(number))).collect();
    let mut choices = vec![Vec::new()];
    for own in &lengths {
        let extend = |earlier: &Vec<i64>| {
            own.iter().map(|&length| [&earlier[..], &[length]].concat()).collect::<Vec<_>>()
        };
        choices = choices.iter().flat_map(extend).collect();
    }
    for (number, own) in lengths.iter().enumerate() {
        for (turn, length) in short.clone().filter(|length| !own.contains(length)).enumerate() {
            let small = |others: &Vec<i64>| {
                others.iter().copied().filter(|&other| other > 0).take(3).cycle().nth(turn).unwrap_or(0)
            };
            let mut choice: Vec<i64> = lengths.iter().map(small).collect();
            choice[number] = length;
            choices.push(choice);
        }
    }
    choices
}

/// From 0 to past four vectors of the narrowest array.
fn short_lengths(signature: &Signature) -> RangeInclusive<i64> {
    let arrays = signature.parameters.iter().filter(|parameter| parameter.by_value().is_none());
    let narrowest = arrays.map(|parameter| parameter.lane_type().bytes()).fold(4, u32::min);
    0..=i64::from(4 * WIDEST_VECTOR_BYTES / narrowest) + 2
}

/// For one type of lane in a parameter, the values that the sweep lists and the special ones.
struct Choices {
    scalar: Scalar,
    listed: Vec<u64>,
    special: Vec<u64>,
}

/// Draws the data of one call.
struct Source<'a> {
    signature: &'a Signature,
    pools: &'a [Vec<Choices>],
    /// One value in this many is special.
    rarity: Option<u32>,
    random: Rng,
}

impl Source<'_> {
    fn lane(&mut self, parameter: &Parameter, scalar: Scalar) -> u64 {
        let position =
            self.signature.parameters.element_offset(parameter).expect("it is one of the parameters");
        let choices = self.pools[position].iter().find(|choices| choices.scalar == scalar);
        let (Choices { listed, special, .. }, random) =
            (choices.expect("it has such lanes"), &mut self.random);
        if !listed.is_empty() {
            listed[random.usize(..listed.len())]
        } else if self.rarity.is_some_and(|rarity| random.u32(..rarity) == 0) {
            special[random.usize(..special.len())]
        } else if scalar.is_float() {
            scalar.round(4.0 * random.f64() - 2.0)
        } else {
            scalar.wrap(if random.bool() { random.i128(-20..=20) } else { random.i128(..) })
        }
    }
}
