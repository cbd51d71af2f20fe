//! The arguments with which a random kernel is called.

use fastrand::Rng;
use nc_dialects::{
    Argument, Fault, Function, Mode, Outcome, Parameter, Scalar, Signature, interpret_with_fuel,
};

use crate::generate::INDEX_PREFIX;

/// The most that one call may cost to interpret. A dearer one is made again with a smaller size.
const FUEL: u64 = 60_000;
const MOST_ELEMENTS: usize = 20_000;

/// The ranges from which calls draw `n` in turn. Unrolled loops take up to 256 elements an iteration.
const LENGTHS: [(i64, i64); 6] = [(0, 3), (4, 17), (16, 40), (30, 70), (1, 34), (64, 300)];

pub struct Call {
    pub arguments: Vec<Argument>,
    /// In the front end's IR.
    pub outcome: Outcome,
}

/// At least this many, the shortest first. A fault in the front end's IR is an error.
pub fn calls(kernel: &Function, data_seed: u64, count: usize) -> Result<Vec<Call>, String> {
    let mut calls = Vec::new();
    for number in 0..count {
        let separate = call(kernel, data_seed, number)?;
        calls.extend(in_place(kernel, &separate)?);
        calls.push(separate);
    }
    calls.sort_by_key(|call| call.arguments[1].values::<i64>());
    Ok(calls)
}

fn call(kernel: &Function, data_seed: u64, number: usize) -> Result<Call, String> {
    let mut random = Rng::with_seed(data_seed << 16 | number as u64);
    let (low, high) = LENGTHS[number % LENGTHS.len()];
    let (mut m, mut n) = ([0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 4, 5][random.usize(..12)], random.i64(low..=high));
    if random.u32(..4) == 0 {
        n &= !3;
    }
    loop {
        let data = Data::new(&mut random, n);
        let sizes = |position: usize| [m, n].get(position).copied();
        let elements: Option<usize> =
            kernel.signature.parameters.iter().map(|parameter| parameter.lane_count(&sizes)).sum();
        let is_smallest = m + n == 0;
        if is_smallest || elements.is_some_and(|count| count <= MOST_ELEMENTS) {
            let arguments = data.arguments(&kernel.signature, m).ok_or("an extent is invalid")?;
            match interpret_with_fuel(kernel, &arguments, if is_smallest { 1000 * FUEL } else { FUEL }) {
                Ok(outcome) => return Ok(Call { arguments, outcome }),
                Err(Fault::OutOfFuel) if !is_smallest => {}
                Err(fault) => return Err(format!("{fault}\n{}", spell(&kernel.signature, &arguments))),
            }
        }
        (m, n) = if n > 0 { (m, n / 2) } else { (m / 2, 0) };
    }
}

/// A call with one array as both an output and the input that it `may_be`, if the kernel allows any. It must
/// end as the call does whose two arrays start out equal.
fn in_place(kernel: &Function, separate: &Call) -> Result<Option<Call>, String> {
    let mut parameters = kernel.signature.parameters.iter().enumerate();
    let pair = parameters.find_map(|(output, parameter)| Some((output, parameter.layout.may_be?)));
    let Some((output, input)) = pair else { return Ok(None) };
    let mut arguments = separate.arguments.clone();
    arguments[output] = arguments[input].clone();
    let mut outcome = nc_testing::interpret(kernel, &arguments)?;
    for list in [&mut arguments, &mut outcome.arguments] {
        list[input] = Argument::Inside { buffer: output, offset: 0 };
    }
    Ok(Some(Call { arguments, outcome }))
}

struct Data {
    random: Rng,
    length: i64,
    /// One value in this many is special. Rare ones leave a reduction something to compute.
    rarity: u32,
    /// Whether values come from so few that they are often equal.
    is_coarse: bool,
}

impl Data {
    fn new(random: &mut Rng, length: i64) -> Data {
        let rarity = [u32::MAX, u32::MAX, 2, 5, length as u32 + 2][random.usize(..5)];
        Data { random: random.fork(), length, rarity, is_coarse: random.u32(..5) == 0 }
    }

    fn arguments(mut self, signature: &Signature, m: i64) -> Option<Vec<Argument>> {
        let special = Scalar::ALL.map(|scalar| std::cell::LazyCell::new(move || scalar.special_values()));
        signature.typed_arguments(&[m, self.length], |parameter, scalar| {
            if parameter.name.starts_with(INDEX_PREFIX) {
                self.index(scalar)
            } else if self.random.u32(..self.rarity) == 0 {
                let values =
                    &special[Scalar::ALL.iter().position(|&known| known == scalar).expect("it is listed")];
                values[self.random.usize(..values.len())]
            } else {
                self.ordinary(scalar)
            }
        })
    }

    fn index(&mut self, scalar: Scalar) -> u64 {
        let highest = i128::from(self.length).min(scalar.integer_range().1);
        let is_wrong = self.random.u32(..8 * (self.length as u32 + 1)) == 0;
        scalar.wrap(if is_wrong {
            [-1, highest + 30, 1 << 32][self.random.usize(..3)]
        } else {
            self.random.i128(0..=highest)
        })
    }

    fn ordinary(&mut self, scalar: Scalar) -> u64 {
        let random = &mut self.random;
        match (scalar.is_float(), self.is_coarse) {
            (true, true) => scalar.round(f64::from(random.i32(-3..=4)) / 2.0),
            (true, false) => {
                scalar.round((2.0 * random.f64() - 1.0) * [2.0, 2.0, 2.0, 300.0][random.usize(..4)])
            }
            (false, true) => scalar.wrap(random.i128(-1..=2)),
            (false, false) => {
                scalar.wrap(if random.bool() { random.i128(-20..=20) } else { random.i64(..).into() })
            }
        }
    }
}

/// As a `run` comment of `tests/kernels` has them.
pub fn spell(signature: &Signature, arguments: &[Argument]) -> String {
    let spell_one = |(parameter, argument): (&Parameter, &Argument)| {
        let values = match argument {
            Argument::Inside { buffer, .. } => format!("&{}[0]", signature.parameters[*buffer].name),
            _ => parameter
                .unpack(argument)
                .into_iter()
                .map(|(scalar, bits)| scalar.format(bits))
                .collect::<Vec<_>>()
                .join(","),
        };
        (parameter.mode != Mode::Result && !values.is_empty())
            .then(|| format!(" {}={values}", parameter.name))
    };
    format!(
        "// run:{} ->",
        signature.parameters.iter().zip(arguments).filter_map(spell_one).collect::<String>()
    )
}
