//! Solves problems that only rearrange the bits of each element's index: transposes, and strides and
//! interleavings by powers of two.
//!
//! A *layout* says which index bit each bit of the lane number stands for; the rest number the register.
//! A layer of one shuffle for each register trades one of those for a lane bit. The search finds the
//! layers that the target does most cheaply.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::{FxHashMap, FxHashSet};

use super::network::{Costs, Network, ticks};
use super::{BLOCK_BYTES, Lane, ONE_SHUFFLE, Place, Problem, Row, distinct, map_places, places};

type Layout = Vec<u32>;

/// The layouts of the layers between the sources and the outputs.
pub struct Layouts(Vec<Layout>);

/// The most layouts whose successors are looked at.
const MOST_LAYOUTS: usize = 160;

/// The last layer may be any shuffle at all. One that moves less than four bytes at a time is slow to
/// cost, so only this many are tried.
const MOST_FINE_LEAPS: usize = 10;

pub fn search(problem: &Problem, costs: &Costs) -> Option<Layouts> {
    let layout = goal(problem)?;
    let start: Layout = (0..layout.len() as u32).collect();
    let block_bits = ((BLOCK_BYTES / problem.scalar.bytes()).ilog2() as usize).min(layout.len());
    let goal = Goal { layout, block_bits };
    let cheapest_layer = ticks(1.25 * ONE_SHUFFLE.0);
    let mut known = FxHashMap::default();
    // A path is first queued as if its last layer were as cheap as can be, and costed only if it comes up.
    let mut queue = BinaryHeap::from([(Reverse(0), 0, true, vec![start])]);
    let (mut seen, mut fine_leaps) = (FxHashSet::default(), 0);
    while let Some((_, mut spent, is_costed, mut path)) = queue.pop() {
        let layout = path.last()?.clone();
        if seen.contains(&layout) || seen.len() == MOST_LAYOUTS && layout != goal.layout {
            continue;
        }
        if !is_costed {
            let moves: Vec<_> = layout.iter().map(|&bit| position(&path[path.len() - 2], bit)).collect();
            spent += *known.entry(moves).or_insert_with_key(|moves| layer_cost(problem, costs, moves));
            queue.push((Reverse(spent + cheapest_layer * goal.distance(&layout)), spent, true, path));
            continue;
        }
        if layout == goal.layout {
            path.pop();
            return Some(Layouts(path.into_iter().skip(1).collect()));
        }
        let mut successors = goal.trades(&layout);
        if path.len() == 1 {
            successors.extend([block_bits, layout.len()].map(|top| goal.leaving_bits_on_top(&layout, top)));
        }
        let is_fine = problem.scalar.bytes() << goal.settled(&layout) < 4;
        if goal.missing(&layout).count() <= 1 && (!is_fine || fine_leaps < MOST_FINE_LEAPS) {
            successors.push(goal.layout.clone());
            fine_leaps += usize::from(is_fine);
        }
        for next in successors {
            let layers = 1 + u32::from(layout[block_bits..] != next[block_bits..]) + goal.distance(&next);
            queue.push((
                Reverse(spent + cheapest_layer * layers),
                spent,
                false,
                [&path[..], &[next]].concat(),
            ));
        }
        seen.insert(layout);
    }
    None
}

fn position(layout: &Layout, bit: u32) -> Option<usize> {
    layout.iter().position(|&other| other == bit)
}

struct Goal {
    layout: Layout,
    /// How many of the lane bits number the lanes of one block.
    block_bits: usize,
}

impl Goal {
    fn missing(&self, layout: &Layout) -> impl Iterator<Item = u32> {
        self.layout.iter().copied().filter(|bit| !layout.contains(bit))
    }

    /// How many of the lowest bits are right.
    fn settled(&self, layout: &Layout) -> usize {
        layout.iter().zip(&self.layout).take_while(|(have, want)| have == want).count()
    }

    /// A guess at the cost of getting here, in the cheapest layers. Each missing bit takes one, each wrong
    /// block bit makes one twice as dear, and bits in the wrong order take one more.
    fn distance(&self, layout: &Layout) -> u32 {
        let wrong = (self.block_bits..layout.len()).filter(|&k| layout[k] != self.layout[k]).count();
        let in_order =
            layout[..self.block_bits].iter().filter_map(|&bit| position(&self.layout, bit)).is_sorted();
        (self.missing(layout).count() + wrong + usize::from(!in_order)) as u32
    }

    /// The layouts that drop one lane bit and take in a missing one: in its place, or as zipping and
    /// unzipping the elements of a block do. Low bits that are right stay.
    fn trades(&self, layout: &Layout) -> Vec<Layout> {
        let settled = self.settled(layout);
        let top = self.block_bits - 1;
        let in_place = (settled..layout.len()).map(|bit| (bit, bit));
        let zips = (settled..top).flat_map(|bit| [(top, bit), (bit, top)]);
        let mut trades = Vec::new();
        for (dropped, taken) in in_place.chain(zips) {
            for bit in self.missing(layout) {
                let mut next = layout.clone();
                next.remove(dropped);
                next.insert(taken, bit);
                trades.push(next);
            }
        }
        trades
    }

    /// Among the lowest `top` bits, lifts those that must leave to where coarse shuffles can trade them.
    fn leaving_bits_on_top(&self, layout: &Layout, top: usize) -> Layout {
        let mut lifted = layout.clone();
        lifted[..top].sort_by_key(|&bit| position(&self.layout, bit).unwrap_or(layout.len()));
        lifted
    }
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
