//! Solves problems that only rearrange the bits of each element's index: transposes, and strides and
//! interleavings by powers of two.
//!
//! A *layout* says which index bit each bit of the lane number stands for; the rest number the register.
//! A layer of one shuffle for each register trades one of those for a lane bit. The search finds the
//! layers that the target does most cheaply.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::{FxHashMap, FxHashSet};

use super::network::{Costs, Network};
use super::{BLOCK_BYTES, Lane, ONE_SHUFFLE, Place, Problem, Row, distinct, map_places, places};

type Layout = Vec<u32>;

/// The layouts of the layers between the sources and the outputs.
pub struct Layouts(Vec<Layout>);

/// The most layouts whose successors are looked at.
const BUDGET: usize = 48;

pub fn search(problem: &Problem, costs: &Costs) -> Option<Layouts> {
    let goal = goal(problem)?;
    let start: Layout = (0..goal.len() as u32).collect();
    let block_bits = ((BLOCK_BYTES / problem.scalar.bytes()).ilog2() as usize).min(goal.len());
    let missing =
        |layout: &Layout| goal.iter().copied().filter(|bit| !layout.contains(bit)).collect::<Layout>();
    // Each missing bit takes a layer, and each wrong block bit makes some layer dearer.
    let estimate = |layout: &Layout| {
        let wrong = (block_bits..goal.len()).filter(|&k| layout[k] != goal[k]).count();
        (missing(layout).len().max(usize::from(*layout != goal)) + wrong) as u32 * ticks(1.25 * ONE_SHUFFLE.0)
    };
    let mut known = FxHashMap::default();
    let mut layer_cost = |from: &Layout, to: &Layout| {
        let moves: Vec<Option<usize>> =
            to.iter().map(|bit| from.iter().position(|other| other == bit)).collect();
        *known.entry(moves).or_insert_with_key(|moves| layer_cost(problem, costs, moves))
    };
    let mut queue = BinaryHeap::from([(Reverse(0), 0, vec![start])]);
    let mut seen = FxHashSet::default();
    while let Some((_, spent, mut path)) = queue.pop() {
        let layout = path.last()?.clone();
        if layout == goal && path.len() > 1 {
            path.pop();
            return Some(Layouts(path.split_off(1)));
        }
        if seen.len() == BUDGET || !seen.insert(layout.clone()) {
            continue;
        }
        let mut successors = trades(&layout, &goal, &missing(&layout));
        if path.len() == 1 {
            successors.extend([block_bits, goal.len()].map(|top| leaving_bits_on_top(&layout, &goal, top)));
        }
        if missing(&layout).len() <= 1 {
            successors.push(goal.clone());
        }
        for next in successors.into_iter().filter(|next| !seen.contains(next)) {
            let spent = spent + layer_cost(&layout, &next);
            queue.push((Reverse(spent + estimate(&next)), spent, [&path[..], &[next]].concat()));
        }
    }
    None
}

fn ticks(cycles: f32) -> u32 {
    (cycles * 100.0).round() as u32
}

/// The layout that all outputs have, up to inverted bits.
fn goal(problem: &Problem) -> Option<Layout> {
    let lanes = problem.outputs[0].len();
    if problem.sources.iter().any(|&source| source as usize != lanes) {
        return None;
    }
    let bit = |k: u32| {
        let pairs = problem
            .outputs
            .iter()
            .flat_map(|row| (0..lanes).map(move |lane| (row[lane], row[lane ^ 1 << k])));
        let differences = pairs.filter_map(|pair| match pair {
            (Lane::From(a), Lane::From(b)) => Some(index(a, lanes) ^ index(b, lanes)),
            _ => None,
        });
        let &[difference] = &distinct(differences)[..] else { return None };
        difference.is_power_of_two().then(|| difference.ilog2())
    };
    let goal: Layout = (0..lanes.ilog2()).map(bit).collect::<Option<_>>()?;
    let is_regular =
        |row: &Row| distinct(places(row).map(|(_, place)| index(place, lanes) & !mask(&goal))).len() == 1;
    (mask(&goal).count_ones() as usize == goal.len() && problem.outputs.iter().all(is_regular))
        .then_some(goal)
}

fn index(place: Place, lanes: usize) -> u32 {
    place.register * lanes as u32 + place.lane
}

fn mask(layout: &Layout) -> u32 {
    layout.iter().fold(0, |mask, bit| mask | 1 << bit)
}

/// The layouts that drop one lane bit and take in a missing one anywhere. Low bits that are right stay.
fn trades(layout: &Layout, goal: &Layout, missing: &Layout) -> Vec<Layout> {
    let settled = layout.iter().zip(goal).take_while(|(have, want)| have == want).count();
    let mut trades = Vec::new();
    for (dropped, taken) in (settled..layout.len()).flat_map(|a| (settled..layout.len()).map(move |b| (a, b)))
    {
        for &bit in missing {
            let mut next = layout.clone();
            next.remove(dropped);
            next.insert(taken, bit);
            trades.push(next);
        }
    }
    trades
}

/// Among the lowest `top` bits, lifts those that must leave to where coarse shuffles can trade them.
fn leaving_bits_on_top(layout: &Layout, goal: &Layout, top: usize) -> Layout {
    let mut lifted = layout.clone();
    lifted[..top].sort_by_key(|bit| goal.iter().position(|other| other == bit).unwrap_or(goal.len()));
    lifted
}

/// The mean cost of the shuffles of a layer that fills each lane bit from an old one, or from the register.
fn layer_cost(problem: &Problem, costs: &Costs, moves: &[Option<usize>]) -> u32 {
    let lanes = 1 << moves.len();
    let dropped = (0..moves.len()).find(|&bit| !moves.contains(&Some(bit))).map_or(0, |bit| 1 << bit);
    let cost = |base: u32| {
        let source = |lane: u32| {
            let bits = moves.iter().zip(0..).map(|(from, k)| (lane >> k & 1) << from.unwrap_or(moves.len()));
            let index = base + bits.sum::<u32>();
            Lane::from(index / lanes, index % lanes)
        };
        costs.step(problem.scalar, &(0..lanes).map(source).collect::<Row>(), &[lanes; 2])
    };
    ticks((cost(0) + cost(dropped)) / 2.0)
}

impl Layouts {
    /// Registers that hold the rows. Each layer has only the elements that some row wants.
    pub fn apply(&self, network: &mut Network, rows: &[Row]) -> Vec<u32> {
        let lanes = rows[0].len();
        let wanted = rows.iter().flat_map(|row| places(row));
        let mut whereabouts: FxHashMap<u32, Lane> =
            wanted.map(|(_, place)| (index(place, lanes), Lane::From(place))).collect();
        for layout in &self.0 {
            let lane_of =
                |element: u32| layout.iter().zip(0..).map(|(bit, k)| (element >> bit & 1) << k).sum::<u32>();
            let mut layer: BTreeMap<u32, Row> = BTreeMap::new();
            for (&element, &lane) in &whereabouts {
                let row = layer.entry(element & !mask(layout)).or_insert_with(|| vec![Lane::Any; lanes]);
                row[lane_of(element) as usize] = lane;
            }
            let registers: BTreeMap<u32, u32> =
                layer.into_iter().map(|(key, row)| (key, network.add(row))).collect();
            for (&element, lane) in &mut whereabouts {
                *lane = Lane::from(registers[&(element & !mask(layout))], lane_of(element));
            }
        }
        rows.iter()
            .map(|row| network.add(map_places(row, |_, place| whereabouts[&index(place, lanes)])))
            .collect()
    }
}
