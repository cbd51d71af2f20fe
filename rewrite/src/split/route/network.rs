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

    /// The first of the cheapest networks, each given with its outputs. Costing a bad shuffle is slow, so
    /// the network that could still be the cheapest always has its next step costed first.
    pub fn cheapest(&self, mut networks: Vec<(Network, Vec<u32>)>) -> Plan {
        let mut progress = vec![(0, 0.0); networks.len()];
        loop {
            let bound = |k: usize| {
                let (done, total) = progress[k];
                ticks(total + ONE_SHUFFLE.0 * (networks[k].0.steps.len() - done) as f32)
            };
            let best = (0..networks.len()).min_by_key(|&k| bound(k)).expect("one method solves any problem");
            let (network, (done, total)) = (&networks[best].0, progress[best]);
            let Some(row) = network.steps.get(done) else {
                let (network, outputs) = networks.swap_remove(best);
                return network.finish(outputs, total);
            };
            progress[best] = (done + 1, total + self.step(network.scalar, row, &network.lengths));
        }
    }
}

/// A cost as an integer, in which sums that differ only by rounding are equal.
pub fn ticks(cycles: f32) -> u32 {
    (cycles.min(1e6) * 100.0).round() as u32
}
