//! Picks the bits of each stage's numbers that go in the lanes. The others number the register.
//!
//! A bit in the lanes has its price in each stage, and trading it for another takes a layer of shuffles,
//! one for each register. A first search takes each layer to cost the same. The best few sets of bits that it
//! finds for each stage then compete in every order, at the target's own costs.

use std::collections::BTreeMap;

use nc_dialects::{Scalar, Value, Vector};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::network::{Entry, Network, Stage};
use crate::Costs;

/// The most bits of a stage that are tried in the lanes.
const MOST_TRIED_BITS: usize = 12;

/// How many layouts of each stage are costed for the target, unless one set of bits has more orders.
const MOST_LAYOUTS: usize = 72;

/// With more lane bits than this, each set is tried in one order.
const MOST_ORDERED_BITS: usize = 4;

/// What a padded lane is taken to cost, in shuffled ones. Only a trial shows which is nearest to the truth.
const PADDING_WEIGHTS: [u32; 2] = [2, 0];

#[derive(Default)]
pub struct Plan {
    pub lanes: u32,
    pub packs: Vec<Pack>,
    /// The number of each value in the stage that computes it.
    pub numbers: FxHashMap<Value, u32>,
    /// And in the stage before its last use.
    pub numbers_as_operands: FxHashMap<Value, u32>,
}

/// Values to be put in one vector. Any that are computed need only earlier packs.
#[derive(PartialEq)]
pub struct Pack {
    pub values: Vec<Option<Value>>,
    /// They are at hand already. Moving them all at once lets the registers share their shuffles.
    pub is_move: bool,
}

/// The bit of a number that each bit of the lane stands for.
type Layout = Vec<u32>;

/// For each bit of a new lane, the bit of the old lane that it comes from, if any.
type Moves = SmallVec<[Option<usize>; 6]>;

impl Plan {
    /// Leaves it all to the stores.
    pub fn without_packs(lanes: u32) -> Plan {
        Plan { lanes, ..Plan::default() }
    }

    /// Packs the like ops of each stage in the order in which they are written, whatever that costs in shuffles.
    pub fn as_written(network: &Network, lanes: u32) -> Plan {
        let mut plan = Plan::without_packs(lanes);
        for stage in &network.stages {
            let mut rest: Vec<&Entry> = stage.entries.iter().filter(|entry| entry.op.is_some()).collect();
            while let Some(op) = rest.first().map(|entry| entry.op) {
                let alike: Vec<_> =
                    rest.extract_if(.., |entry| entry.op == op).map(|entry| Some(entry.value)).collect();
                let values =
                    |pack: &[Option<Value>]| (0..lanes as usize).map(|lane| *pack.get(lane)?).collect();
                plan.packs.extend(
                    alike.chunks(lanes as usize).map(|pack| Pack { values: values(pack), is_move: false }),
                );
            }
        }
        plan
    }
}

/// The plans that are worth a trial.
pub fn plans(network: &Network, lanes: u32, costs: &mut Costs) -> Vec<Plan> {
    let goal: Layout = network.goal.iter().take(lanes.ilog2() as usize).flatten().copied().collect();
    let pads =
        network.stages.iter().flat_map(|stage| stage.prices.iter().flatten()).any(|price| price.padded > 0);
    let search = |&padding: &u32| {
        let sets = promising_sets(network, lanes.ilog2(), &goal, padding)?;
        Some(cheapest_layouts(network, &sets, &goal, padding, costs))
    };
    let mut ways: Vec<Vec<Layout>> =
        PADDING_WEIGHTS.iter().take(if pads { usize::MAX } else { 1 }).filter_map(search).collect();
    ways.dedup();
    ways.iter().map(|layouts| Plan::of(network, layouts)).collect()
}

impl Plan {
    fn of(network: &Network, layouts: &[Layout]) -> Plan {
        let bits = layouts[0].len() as u32;
        let mut plan = Plan::without_packs(1 << bits);
        for (step, stage) in network.stages[..layouts.len() - 1].iter().enumerate() {
            let computed = || stage.entries.iter().filter(|entry| entry.op.is_some());
            plan.add(computed(), &layouts[step], false);
            plan.numbers.extend(computed().map(|entry| (entry.value, entry.number)));
            plan.numbers_as_operands.extend(stage.entries.iter().map(|entry| (entry.value, entry.number)));
            let entering = set_of(&layouts[step + 1]) & !set_of(&layouts[step]);
            if layers(stage, bits, entering.count_ones()) > 1 && step + 2 < layouts.len() {
                plan.add(stage.entries.iter(), &layouts[step + 1], true);
            }
        }
        plan
    }

    fn add<'n>(&mut self, entries: impl Iterator<Item = &'n Entry>, layout: &Layout, is_move: bool) {
        let mut packs: BTreeMap<u32, Vec<Option<Value>>> = BTreeMap::new();
        for entry in entries {
            let lane: u32 = layout.iter().zip(0..).map(|(bit, k)| (entry.number >> bit & 1) << k).sum();
            let pack = packs
                .entry(entry.number & !set_of(layout))
                .or_insert_with(|| vec![None; self.lanes as usize]);
            pack[lane as usize] = Some(entry.value);
        }
        self.packs.extend(packs.into_values().map(|values| Pack { values, is_move }));
    }
}

/// For each state of each step, the least cost of reaching it from the first step, and the state before it
/// on that way. `cost` gets the later step and the positions of the two states.
fn least_costs(
    counts: impl Iterator<Item = usize>,
    mut cost: impl FnMut(usize, usize, usize) -> u64,
) -> Vec<Vec<(u64, usize)>> {
    let mut steps: Vec<Vec<(u64, usize)>> = Vec::new();
    for (step, count) in counts.enumerate() {
        let reach = |to: usize| {
            let ways = steps.last().into_iter().flatten().enumerate();
            ways.map(|(from, (spent, _))| (spent + cost(step, from, to), from)).min().unwrap_or_default()
        };
        let reached = (0..count).map(reach).collect();
        steps.push(reached);
    }
    steps
}

/// The sets of bits that each stage can have in its lanes, the best first.
fn promising_sets(network: &Network, bits: u32, goal: &Layout, padding: u32) -> Option<Vec<Vec<u32>>> {
    let (stages, last) = (&network.stages, network.stages.len() - 1);
    let offers = |step: usize| {
        let mut usable: Vec<(u32, u32)> = stages[step]
            .prices
            .iter()
            .zip(0..)
            .filter_map(|(price, bit)| Some((price.as_ref()?.always, bit)))
            .collect();
        usable.sort_by_key(|&(price, bit)| (step == last && !goal.contains(&bit), price, bit));
        let usable: Vec<u32> = usable.iter().take(MOST_TRIED_BITS).map(|&(_, bit)| bit).collect();
        let mut sets = if step == 0 { vec![(1 << bits) - 1] } else { subsets(&usable, bits) };
        sets.retain(|set| step < last || set & set_of(goal) == set_of(goal));
        let priced: Vec<_> = sets
            .into_iter()
            .map(|set| {
                (
                    set,
                    [false, true].map(|has_moved| {
                        bits_of(set).map(|bit| price(&stages[step], bit, has_moved, padding)).sum()
                    }),
                )
            })
            .collect();
        Some(priced).filter(|sets| !sets.is_empty())
    };
    let sets: Vec<Vec<(u32, [u64; 2])>> = (0..=last).map(offers).collect::<Option<_>>()?;
    let cost = |step: usize, from: usize, to: usize| {
        let (moved, (set, prices)) = (&stages[step - 1], sets[step][to]);
        let layers = layers(moved, bits, (set & !sets[step - 1][from].0).count_ones());
        moved.entries.len() as u64 * layers + prices[usize::from(layers == 1)]
    };
    let before = least_costs(sets.iter().map(Vec::len), cost);
    let after =
        least_costs(sets.iter().rev().map(Vec::len), |step, to, from| cost(last + 1 - step, from, to));
    let ranked = |step: usize| {
        let mut positions: Vec<usize> = (0..sets[step].len()).collect();
        positions.sort_by_key(|&k| (before[step][k].0 + after[last - step][k].0, sets[step][k].0));
        positions
    };
    // Sets that tie may lie on different ways, so those of one whole way go first.
    let way = cheapest_way(&before);
    let best_first = |step: usize| {
        let others = ranked(step).into_iter().filter(|&k| k != way[step]);
        [way[step]].into_iter().chain(others).map(|k| sets[step][k].0).collect()
    };
    Some((0..=last).map(best_first).collect())
}

/// The position of a state in each step.
fn cheapest_way(steps: &[Vec<(u64, usize)>]) -> Vec<usize> {
    let ends = &steps[steps.len() - 1];
    let mut position = (0..ends.len()).min_by_key(|&k| ends[k].0).expect("each step has a state");
    let mut way: Vec<usize> = steps
        .iter()
        .rev()
        .map(|states| {
            let before = states[position].1;
            std::mem::replace(&mut position, before)
        })
        .collect();
    way.reverse();
    way
}

/// What a lane bit costs in a stage, in shuffled lanes.
fn price(stage: &Stage, bit: u32, has_moved: bool, padding: u32) -> u64 {
    let price = stage.prices.get(bit as usize).copied().flatten().unwrap_or_default();
    (price.always + padding * price.padded + if has_moved { 0 } else { price.unless_moved }).into()
}

/// How many layers bring so many bits into the lanes. Between two registers, one does for any number.
fn layers(stage: &Stage, bits: u32, entering: u32) -> u64 {
    entering.min((stage.entries.len() >> bits).max(2).ilog2()).into()
}

fn cheapest_layouts(
    network: &Network,
    sets: &[Vec<u32>],
    goal: &Layout,
    padding: u32,
    costs: &mut Costs,
) -> Vec<Layout> {
    let (stages, last, bits) = (&network.stages, sets.len() - 1, sets[0][0].count_ones());
    let offers = |step: usize| -> Vec<Layout> {
        let orders_of = |&set: &u32| {
            let mut layout: Layout = bits_of(set).collect();
            if step == last {
                layout.sort_by_key(|bit| goal.iter().position(|wanted| wanted == bit).unwrap_or(usize::MAX));
            }
            if step == 0 || step == last || layout.len() > MOST_ORDERED_BITS {
                vec![layout]
            } else {
                orders(&layout)
            }
        };
        sets[step].iter().flat_map(orders_of).take(MOST_LAYOUTS).collect()
    };
    let layouts: Vec<Vec<Layout>> = (0..=last).map(offers).collect();
    let swap = |position: u32| {
        cost_of_shuffle(network.scalar, (0..1 << bits).map(|lane| lane ^ 1 << position).collect(), costs)
    };
    let swaps: Vec<u64> = (0..bits).map(swap).collect();
    let mut known = FxHashMap::default();
    let mut shuffle = |moves: Moves| {
        *known.entry(moves).or_insert_with_key(|moves| cost_of_moves(network.scalar, moves, costs))
    };
    let simplest = shuffle((0..bits as usize).map(|k| (k + 1 < bits as usize).then_some(k)).collect());
    let cost = |step: usize, from: usize, to: usize| {
        let (moved, from, to) = (&stages[step - 1], &layouts[step - 1][from], &layouts[step][to]);
        let moves: Moves = to.iter().map(|bit| from.iter().position(|other| other == bit)).collect();
        let entering = moves.iter().filter(|from| from.is_none()).count() as u32;
        let each = match entering {
            _ if from == to => 0,
            0 | 1 => shuffle(moves),
            _ => {
                let displaced =
                    moves.iter().enumerate().filter(|&(to, from)| from.is_some_and(|from| from != to));
                simplest * layers(moved, bits, entering) + simplest / 4 * displaced.count() as u64
            }
        };
        // Of equal ways, the one that trades in few places, and next to memory, gives the router most scope.
        let each = each + u64::from(from != to && step > 1 && step < last);
        let is_merged = entering > 0 && layers(moved, bits, entering) == 1;
        let in_place =
            to.iter().zip(&swaps).map(|(&bit, swap)| swap * price(&stages[step], bit, is_merged, padding));
        moved.entries.len() as u64 * each + in_place.sum::<u64>()
    };
    let way = cheapest_way(&least_costs(layouts.iter().map(Vec::len), cost));
    way.into_iter().zip(layouts).map(|(position, mut offers)| offers.swap_remove(position)).collect()
}

/// In hundredths of a cycle for each register. At most one bit comes from the register's number.
fn cost_of_moves(scalar: Scalar, moves: &Moves, costs: &mut Costs) -> u64 {
    let dropped = (0..moves.len()).find(|&bit| !moves.contains(&Some(bit))).map_or(0, |bit| 1 << bit);
    let source = |lane: u32| {
        moves.iter().zip(0..).map(|(from, k)| (lane >> k & 1) << from.unwrap_or(moves.len())).sum::<u32>()
    };
    let cost = |base: u32| {
        cost_of_shuffle(scalar, (0..1 << moves.len()).map(|lane| base + source(lane)).collect(), costs)
    };
    [0, dropped].map(cost).iter().sum::<u64>() / 2
}

fn cost_of_shuffle(scalar: Scalar, indices: Vec<u32>, costs: &mut Costs) -> u64 {
    let ty = scalar.by(indices.len() as u32);
    let cost = costs.of(&Vector::Permute(indices.into()).into(), &[ty; 2], &[], Some(ty));
    (100.0 * cost.throughput).round() as u64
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
