//! Networks of permutes, and what they cost.

use nc_dialects::{ANY_LANE, Scalar, Target, Type, Vector};
use rustc_hash::FxHashMap;

use super::{BLOCK_BYTES, Lane, ONE_SHUFFLE, Problem, Row, places, rank, sources_of};

/// A solution. Registers are numbered with the sources first, and then one for each step.
pub struct Plan {
    /// Each draws on at most two earlier registers.
    pub steps: Vec<Row>,
    pub outputs: Vec<u32>,
    pub cost: f32,
}

/// A plan in the making.
pub struct Network {
    scalar: Scalar,
    /// The number of lanes in each register.
    pub lengths: Vec<u32>,
    steps: Vec<Row>,
    known: FxHashMap<Row, u32>,
}

impl Network {
    pub fn new(problem: &Problem) -> Network {
        let (steps, known) = Default::default();
        Network { scalar: problem.scalar, lengths: problem.sources.clone(), steps, known }
    }

    pub fn block_lanes(&self) -> u32 {
        BLOCK_BYTES / self.scalar.bytes()
    }

    /// The register that is this row already.
    pub fn holder(&self, row: &[Lane]) -> Option<u32> {
        let register = places(row).next()?.1.register;
        let in_place = (0..).zip(row).all(|(k, &lane)| lane == Lane::Any || lane == Lane::from(register, k));
        (in_place && self.lengths[register as usize] as usize == row.len()).then_some(register)
    }

    /// A register that holds a row with at most two sources.
    pub fn add(&mut self, row: Row) -> u32 {
        self.holder(&row).unwrap_or_else(|| {
            *self.known.entry(row).or_insert_with_key(|row| {
                self.steps.push(row.clone());
                self.lengths.push(row.len() as u32);
                self.lengths.len() as u32 - 1
            })
        })
    }

    pub fn finish(self, outputs: Vec<u32>, cost: f32) -> Plan {
        Plan { steps: self.steps, outputs, cost }
    }
}

/// A row as a permute op.
pub struct Step {
    pub inputs: Vec<u32>,
    /// A constant zero, as long as the result, follows the inputs.
    pub has_zero: bool,
    pub indices: Vec<u32>,
}

impl Step {
    pub fn new(row: &[Lane], length: impl Fn(u32) -> u32) -> Step {
        let inputs = sources_of(&[row]);
        let start = |input: usize| inputs[..input].iter().map(|&register| length(register)).sum::<u32>();
        let starts: Vec<u32> = (0..=inputs.len()).map(start).collect();
        let index = |(position, lane): (u32, &Lane)| match lane {
            Lane::Any => ANY_LANE,
            Lane::Zero => starts[inputs.len()] + position,
            Lane::From(place) => starts[rank(&inputs, place.register) as usize] + place.lane,
        };
        let indices = (0..).zip(row).map(index).collect();
        Step { has_zero: inputs.is_empty() || row.contains(&Lane::Zero), inputs, indices }
    }
}

pub struct Costs<'a> {
    target: &'a Target,
}

impl<'a> Costs<'a> {
    pub fn new(target: &'a Target) -> Costs<'a> {
        Costs { target }
    }

    /// The cost of a row, over registers of these lengths.
    pub fn step(&self, scalar: Scalar, row: &[Lane], lengths: &[u32]) -> f32 {
        let step = Step::new(row, |register| lengths[register as usize]);
        let result = scalar.by(row.len() as u32);
        let mut operands: Vec<Type> =
            step.inputs.iter().map(|&input| scalar.by(lengths[input as usize])).collect();
        let mut constants = vec![None; operands.len()];
        if step.has_zero {
            operands.push(result);
            constants.push(Some(0));
        }
        let kind = Vector::Permute(step.indices.into()).into();
        let cost = self.target.instructions.cost(&kind, &operands, &constants, Some(result));
        cost.map_or(f32::INFINITY, |cost| cost.throughput)
    }

    /// The cost of a network, or infinity once it is plain that it will reach `limit`.
    pub fn total(&self, network: &Network, limit: f32) -> f32 {
        let mut total = 0.0;
        for (done, row) in network.steps.iter().enumerate() {
            if total + ONE_SHUFFLE.0 * (network.steps.len() - done) as f32 >= limit {
                return f32::INFINITY;
            }
            total += self.step(network.scalar, row, &network.lengths);
        }
        total
    }
}
