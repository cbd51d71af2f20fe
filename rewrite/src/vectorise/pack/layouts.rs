//! Picks the bits of each stage's numbers that go in the lanes. The others number the register.
//!
//! A bit in the lanes has its price in each stage, and trading it for another takes a layer of shuffles,
//! one for each register. The cheapest sets of bits are found first, and then their cheapest order.

use std::collections::BTreeMap;

use nc_dialects::{Scalar, Value, Vector};
use rustc_hash::FxHashMap;

use super::network::{Network, Stage};
use crate::Costs;

/// How many of the cheapest ways to reach a stage are followed further.
const BEAM: usize = 256;

/// With more lane bits than this, only the orders that move the fewest are tried.
const MOST_ORDERED_BITS: usize = 4;

#[derive(Default)]
pub struct Plan {
    pub lanes: u32,
    /// The values to compute together, in an order in which that can be done.
    pub packs: Vec<Vec<Option<Value>>>,
    /// The number of each value in the stage that computes it.
    pub numbers: FxHashMap<Value, u32>,
    /// And in the stage before its last use.
    pub numbers_as_operands: FxHashMap<Value, u32>,
}

/// The bit of a number that each bit of the lane stands for.
type Layout = Vec<u32>;

impl Plan {
    /// Leaves it all to the stores.
    pub fn without_packs(lanes: u32) -> Plan {
        Plan { lanes, ..Plan::default() }
    }
}

pub fn plan(network: &Network, lanes: u32, costs: &mut Costs) -> Option<Plan> {
    let goal: Layout = network.goal.iter().take(lanes.ilog2() as usize).flatten().copied().collect();
    let sets = cheapest_sets(network, lanes.ilog2(), &goal)?;
    let layouts = cheapest_orders(network.scalar, &sets, &goal, costs);
    let mut plan = Plan::without_packs(lanes);
    for (stage, layout) in network.stages.iter().zip(&layouts).take(layouts.len() - 1) {
        let mut packs: BTreeMap<u32, Vec<Option<Value>>> = BTreeMap::new();
        for entry in &stage.entries {
            plan.numbers_as_operands.insert(entry.value, entry.number);
            if entry.op.is_some() {
                let lane: u32 = layout.iter().zip(0..).map(|(bit, k)| (entry.number >> bit & 1) << k).sum();
                let pack =
                    packs.entry(entry.number & !set_of(layout)).or_insert_with(|| vec![None; lanes as usize]);
                pack[lane as usize] = Some(entry.value);
                plan.numbers.insert(entry.value, entry.number);
            }
        }
        plan.packs.extend(packs.into_values());
    }
    Some(plan)
}

/// The cheapest way through steps that each offer some states, from `start`. `cost` gets the step's position.
fn cheapest_path<State: Clone>(
    start: State,
    steps: usize,
    mut offers: impl FnMut(usize, &[&State]) -> Vec<State>,
    mut cost: impl FnMut(usize, &State, &State) -> u64,
) -> Option<Vec<State>> {
    let mut reached = vec![vec![(0, 0, start)]];
    for step in 1..steps {
        let before = &reached[step - 1];
        let states = offers(step, &before.iter().map(|(.., state)| state).collect::<Vec<_>>());
        let reach = |state: State| {
            let ways =
                before.iter().enumerate().map(|(k, (spent, _, from))| (spent + cost(step, from, &state), k));
            let (spent, from) = ways.min()?;
            Some((spent, from, state))
        };
        let mut next: Vec<_> = states.into_iter().filter_map(reach).collect();
        next.sort_by_key(|&(spent, ..)| spent);
        next.truncate(BEAM);
        reached.push(next);
    }
    let mut position = 0;
    let back = reached.iter().rev().map(|states| {
        let (_, from, state) = states.get(position)?;
        position = *from;
        Some(state.clone())
    });
    let mut path: Vec<State> = back.collect::<Option<_>>()?;
    path.reverse();
    Some(path)
}

fn cheapest_sets(network: &Network, bits: u32, goal: &Layout) -> Option<Vec<u32>> {
    let stages = &network.stages;
    let last = stages.len() - 1;
    let offers = |step: usize, _: &[&u32]| {
        let usable = stages[step].prices.iter().zip(0..).filter(|(price, _)| price.is_some());
        let mut sets = subsets(&usable.map(|(_, bit)| bit).collect::<Vec<u32>>(), bits);
        sets.retain(|set| step < last || set & set_of(goal) == set_of(goal));
        sets
    };
    let cost = |step: usize, from: &u32, to: &u32| {
        let moved = stages[step - 1].entries.len() as u64;
        let layers = (to & !from).count_ones().min((moved >> bits).max(2).ilog2());
        // Of equal ways, the one that trades at few places, and next to memory, gives the router most scope.
        let shuffling = moved * (15 * u64::from(layers) + u64::from(layers > 0 && step > 1 && step < last));
        shuffling + 15 * price(&stages[step], *to, layers > 0)
    };
    cheapest_path((1 << bits) - 1, stages.len(), offers, cost)
}

fn price(stage: &Stage, set: u32, has_moved: bool) -> u64 {
    let prices = bits_of(set).filter_map(|bit| stage.prices[bit as usize]);
    prices.map(|price| u64::from(price.always + if has_moved { 0 } else { price.unless_moved })).sum()
}

fn cheapest_orders(scalar: Scalar, sets: &[u32], goal: &Layout, costs: &mut Costs) -> Vec<Layout> {
    let offers = |step: usize, before: &[&Layout]| {
        let bits: Layout = bits_of(sets[step]).collect();
        if step == sets.len() - 1 {
            vec![goal.iter().copied().chain(bits.into_iter().filter(|bit| !goal.contains(bit))).collect()]
        } else if sets[step] == sets[step - 1] {
            before.iter().map(|&layout| layout.clone()).collect()
        } else if bits.len() <= MOST_ORDERED_BITS {
            orders(&bits)
        } else {
            let mut entering = bits_of(sets[step] & !sets[step - 1]);
            let keep = |&bit: &u32| if bits.contains(&bit) { Some(bit) } else { entering.next() };
            vec![before[0].iter().filter_map(keep).collect()]
        }
    };
    let mut known = FxHashMap::default();
    let cost = |step: usize, from: &Layout, to: &Layout| {
        if from != to && sets[step] == sets[step - 1] && step < sets.len() - 1 {
            return u64::from(u32::MAX);
        }
        let moves: Vec<Option<usize>> =
            to.iter().map(|bit| from.iter().position(|other| other == bit)).collect();
        *known.entry(moves).or_insert_with_key(|moves| cost_of_moves(scalar, moves, costs))
    };
    cheapest_path(bits_of(sets[0]).collect(), sets.len(), offers, cost).expect("each set has an order")
}

/// In hundredths of a cycle for each register, to fill each lane bit from an old one or from the register.
fn cost_of_moves(scalar: Scalar, moves: &[Option<usize>], costs: &mut Costs) -> u64 {
    let entering = moves.iter().filter(|from| from.is_none()).count();
    if entering > 1 {
        let displaced = moves.iter().enumerate().filter(|&(to, from)| from.is_some_and(|from| from != to));
        return (50 * entering + 10 * displaced.count()) as u64;
    }
    let ty = scalar.by(1 << moves.len());
    let dropped = (0..moves.len()).find(|&bit| !moves.contains(&Some(bit))).map_or(0, |bit| 1 << bit);
    let cycles = [0, dropped].map(|base: u32| {
        let source = |lane: u32| {
            base + moves
                .iter()
                .zip(0..)
                .map(|(from, k)| (lane >> k & 1) << from.unwrap_or(moves.len()))
                .sum::<u32>()
        };
        costs
            .of(&Vector::Permute((0..ty.lanes).map(source).collect()).into(), &[ty; 2], &[], Some(ty))
            .throughput
    });
    (50.0 * (cycles[0] + cycles[1])).round() as u64
}

fn bits_of(set: u32) -> impl Iterator<Item = u32> {
    (0..u32::BITS - set.leading_zeros()).filter(move |bit| set >> bit & 1 == 1)
}

fn set_of(bits: &[u32]) -> u32 {
    bits.iter().fold(0, |set, bit| set | 1 << bit)
}

fn subsets(bits: &[u32], size: u32) -> Vec<u32> {
    if size == 0 {
        return vec![0];
    }
    let with_last =
        |last: usize| subsets(&bits[..last], size - 1).into_iter().map(move |set| set | 1 << bits[last]);
    (size as usize - 1..bits.len()).flat_map(with_last).collect()
}

fn orders(bits: &[u32]) -> Vec<Layout> {
    let Some((&last, rest)) = bits.split_last() else { return vec![Vec::new()] };
    let insert =
        |order: Layout| (0..=order.len()).rev().map(move |at| [&order[..at], &[last], &order[at..]].concat());
    orders(rest).into_iter().flat_map(insert).collect()
}
