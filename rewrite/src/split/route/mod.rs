//! Routes lanes from any number of registers to any number of others, through permutes of at most two.
//!
//! Outputs that share sources are solved together. Several methods each propose a network, and the
//! target's costs pick one. Equal problems, which wide permutes are full of, are solved once.

mod bits;
mod blocks;
mod layers;
mod network;
mod riffles;
mod twins;

use std::rc::Rc;

use nc_dialects::{Scalar, Target};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

pub use blocks::Cover;
use layers::Method;
use network::{Costs, Network};
pub use network::{Plan, Step};

/// Wide registers are made of blocks of this size, and moving a lane to another block costs more.
pub const BLOCK_BYTES: u32 = 16;

/// No shuffle costs less than this many cycles, or more than the second figure if it is one instruction.
const ONE_SHUFFLE: (f32, f32) = (0.2, 0.6);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub register: u32,
    pub lane: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    Any,
    Zero,
    From(Place),
}

impl Lane {
    pub fn from(register: u32, lane: u32) -> Lane {
        Lane::From(Place { register, lane })
    }
}

/// What a register should hold.
pub type Row = Vec<Lane>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub scalar: Scalar,
    /// The number of lanes in each source.
    pub sources: Vec<u32>,
    /// All have the same length.
    pub outputs: Vec<Row>,
}

pub struct Router<'a> {
    costs: Costs<'a>,
    solved: FxHashMap<Problem, Rc<Plan>>,
}

impl<'a> Router<'a> {
    pub fn new(target: &'a Target) -> Router<'a> {
        Router { costs: Costs::new(target), solved: FxHashMap::default() }
    }

    pub fn plan(&mut self, problem: &Problem) -> Plan {
        let mut network = Network::new(problem);
        let mut outputs = vec![0; problem.outputs.len()];
        let mut cost = 0.0;
        for group in groups(problem, &network) {
            let rows: Vec<&Row> = group.iter().map(|&output| &problem.outputs[output]).collect();
            let mut registers = sources_of(&rows);
            let local = |_, place: Place| Lane::from(rank(&registers, place.register), place.lane);
            let plan = self.solve(Problem {
                scalar: problem.scalar,
                sources: registers.iter().map(|&register| problem.sources[register as usize]).collect(),
                outputs: rows.iter().map(|row| map_places(row, local)).collect(),
            });
            for step in &plan.steps {
                registers.push(network.add(rename(step, &registers)));
            }
            group
                .iter()
                .zip(&plan.outputs)
                .for_each(|(&output, &local)| outputs[output] = registers[local as usize]);
            cost += plan.cost;
        }
        network.finish(outputs, cost)
    }

    fn solve(&mut self, problem: Problem) -> Rc<Plan> {
        if let Some(plan) = self.solved.get(&problem) {
            return plan.clone();
        }
        let plan = Rc::new(self.cheapest(&problem));
        self.solved.insert(problem, plan.clone());
        plan
    }

    fn cheapest(&self, problem: &Problem) -> Plan {
        let rows = &problem.outputs;
        let propose = |build: &dyn Fn(&mut Network) -> Option<Vec<u32>>| {
            let mut network = Network::new(problem);
            let outputs = build(&mut network)?;
            Some((network, outputs))
        };
        let mut proposals = Vec::from_iter(propose(&|network| Some(Method::COMPACT.apply(network, rows))));
        let is_one_shuffle = |row: &Row| {
            sources_of(&[row]).len() <= 2
                && self.costs.step(problem.scalar, row, &problem.sources) <= ONE_SHUFFLE.1
        };
        if problem.scalar != Scalar::Bool && !rows.iter().all(is_one_shuffle) {
            proposals
                .extend(propose(&|network| Some(bits::search(problem, &self.costs)?.apply(network, rows))));
            for method in Method::ALL {
                proposals.extend(propose(&|network| Some(method.apply(network, rows))));
                proposals.extend(propose(&|network| blocks::move_first(network, rows, method, true)));
                proposals.extend(propose(&|network| blocks::move_last(network, rows, method)));
            }
            proposals.extend(propose(&|network| blocks::move_first(network, rows, Method::IN_PLACE, false)));
            proposals.extend(propose(&|network| riffles::solve(network, rows)));
        }
        if problem.scalar != Scalar::Bool && rows.len() > 1 {
            proposals
                .extend((0..2).filter_map(|leader| propose(&|network| twins::solve(network, rows, leader))));
        }
        self.costs.cheapest(proposals)
    }
}

/// The outputs, in groups that share no sources. One that is just a source stands alone.
fn groups(problem: &Problem, network: &Network) -> Vec<Vec<usize>> {
    let count = problem.outputs.len();
    let mut sets = UnionFind::new(count + problem.sources.len());
    for (output, row) in problem.outputs.iter().enumerate().filter(|(_, row)| network.holder(row).is_none()) {
        for (_, place) in places(row) {
            sets.union(output, count + place.register as usize);
        }
    }
    let mut outputs: Vec<usize> = (0..count).collect();
    outputs.sort_by_key(|&output| sets.find(output));
    outputs.chunk_by(|&a, &b| sets.equiv(a, b)).map(<[usize]>::to_vec).collect()
}

/// The lanes of a row that come from a register, each with its position.
pub fn places(row: &[Lane]) -> impl Iterator<Item = (u32, Place)> + '_ {
    (0..).zip(row).filter_map(
        |(position, lane)| if let Lane::From(place) = lane { Some((position, *place)) } else { None },
    )
}

pub fn map_places(row: &[Lane], mut map: impl FnMut(u32, Place) -> Lane) -> Row {
    (0..)
        .zip(row)
        .map(|(position, &lane)| if let Lane::From(place) = lane { map(position, place) } else { lane })
        .collect()
}

/// The registers that some rows draw on, in order.
pub fn sources_of(rows: &[impl AsRef<[Lane]>]) -> Vec<u32> {
    distinct(rows.iter().flat_map(|row| places(row.as_ref())).map(|(_, place)| place.register))
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}

/// The position of an item in a sorted list.
fn rank<T: Ord>(sorted: &[T], item: T) -> u32 {
    sorted.partition_point(|other| *other < item) as u32
}

/// The row with each register `k` replaced by `registers[k]`.
fn rename(row: &[Lane], registers: &[u32]) -> Row {
    map_places(row, |_, place| Lane::from(registers[place.register as usize], place.lane))
}

fn rename_all(rows: &[Row], registers: &[u32]) -> Vec<Row> {
    rows.iter().map(|row| rename(row, registers)).collect()
}
