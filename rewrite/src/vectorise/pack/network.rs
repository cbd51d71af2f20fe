//! Sorts a block's values into stages, and numbers those of each stage so that bits mean something.
//!
//! A load's number is its position. In a stage, the operands of one op differ in some bits; those are the
//! bits that the stage *mixes*. A result keeps the other bits of its operands, and fills the mixed ones with
//! its rank, in program order, among the results that share the rest. So in a butterfly network of any style
//! or order, two values that differ in a bit that the stage does not mix are computed alike, and can share
//! a register.

use nc_dialects::{Arith, Function, Scalar, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::block::{Block, Class, Source};
use crate::sums::Term;

/// The most bits in a number.
const MOST_BITS: u32 = 16;

/// Values are listed in each stage that they live through. A network has at most this many entries for each.
const MOST_STAGES_LIVED: usize = 6;

/// When a value is computed, if there is a choice.
#[derive(Clone, Copy, PartialEq)]
enum Timing {
    Early,
    /// Early, but after all that draws on fewer bits of the loads' positions. Each pass of a transform in
    /// several dimensions then ends before the next begins.
    ByPasses,
    Late,
}

/// Which nodes get a stage.
#[derive(Clone, Copy, PartialEq)]
pub enum Grain {
    /// All but the light ones, so that a lane may lack those.
    Coarse,
    /// All. A transform that ends by scaling some of its results then still ends at one stage.
    Fine,
}

/// What becomes of the numbers that no value of a stage has.
#[derive(Clone, Copy, PartialEq)]
enum Gaps {
    Closed,
    /// They stand for zeros that have been folded away, in a network that is otherwise whole.
    Kept,
}

/// A block at one grain.
#[derive(Clone, Copy)]
struct Graph<'b> {
    function: &'b Function,
    block: &'b Block,
    grain: Grain,
}

pub struct Network {
    /// The loads first, and the stores last.
    pub stages: Vec<Stage>,
    /// For each bit of a store's position, the bit of its number that changes with it, if just one does.
    pub goal: Vec<Option<u32>>,
    pub scalar: Scalar,
}

#[derive(Default)]
pub struct Stage {
    pub entries: Vec<Entry>,
    /// For each bit, what it costs to have it in the lanes, unless that cannot be.
    pub prices: Vec<Option<Price>>,
}

pub struct Entry {
    pub value: Value,
    pub number: u32,
    /// `None` if it is loaded, stored or only passes through.
    pub op: Option<(Class, Arith)>,
    /// The numbers of its inputs in the stage before.
    inputs: SmallVec<[u32; 4]>,
}

/// Counted in lanes that have to be shuffled, or the like.
#[derive(Clone, Copy, Default)]
pub struct Price {
    pub always: u32,
    /// A change of layout just before the stage does this at no extra cost.
    pub unless_moved: u32,
    /// The lanes that have to be scaled or rotated only because their neighbours are.
    pub padded: u32,
}

impl Network {
    /// The network under each timing that makes a difference, if the block is one at all.
    pub fn distinct(function: &Function, block: &Block, grain: Grain) -> Vec<Network> {
        let graph = Graph { function, block, grain };
        let mut timings = vec![
            graph.lives(if grain == Grain::Fine { Timing::ByPasses } else { Timing::Early }),
            graph.lives(Timing::Late),
        ];
        timings.dedup();
        let kept = block.adds_zeros(function).then_some((&timings[0], Gaps::Kept));
        let ways = timings.iter().map(|lives| (lives, Gaps::Closed)).chain(kept);
        ways.filter_map(|(lives, gaps)| Network::new(graph, lives, gaps)).collect()
    }

    /// `lives` has each value with the stage that computes it and the last that uses it.
    fn new(graph: Graph, lives: &[(Value, u32, u32)], gaps: Gaps) -> Option<Network> {
        let block = graph.block;
        let lived: usize = lives.iter().map(|&(_, first, last)| (last - first) as usize).sum();
        let depth = lives.iter().map(|&(_, first, _)| first as usize).max()?;
        if depth == 0 || lived > MOST_STAGES_LIVED * lives.len() {
            return None;
        }
        let mut members = vec![Vec::new(); depth + 1];
        for &(value, first, last) in lives {
            (first..last).for_each(|stage| members[stage as usize].push((value, stage == first)));
        }
        let longest = block.reads.iter().map(|run| run.values.len() as u32).max()?.next_power_of_two();
        let loaded = |&(value, _): &(Value, bool)| {
            let &Source::Loaded { run, position } = block.source(value)? else { return None };
            let number = (run as u32).checked_mul(longest)? + position;
            Some(Entry { value, number, op: None, inputs: SmallVec::new() })
                .filter(|_| number >> MOST_BITS == 0)
        };
        let entries = members[0].iter().map(loaded).collect::<Option<_>>()?;
        let mut stages = vec![Stage { entries, prices: Vec::new() }];
        for members in &members[1..] {
            let describe = |&(value, is_new): &(Value, bool)| match block.node(value).filter(|_| is_new) {
                Some(node) => (value, Some((node.class, node.op)), graph.inputs(value)),
                None => (value, None, [value].into_iter().collect()),
            };
            stages.push(stages.last()?.next(members.iter().map(describe), gaps)?);
        }
        // A constant that is stored has no number.
        let stored: Vec<_> = graph.stored().map(|value| (value, None, graph.standing_for(value))).collect();
        let stores =
            stages.last()?.next(stored.iter().filter(|(.., inputs)| !inputs.is_empty()).cloned(), gaps)?;
        let mut entries = stores.entries.iter();
        let number =
            |(.., inputs): &(_, _, SmallVec<_>)| inputs.first().and_then(|_| Some(entries.next()?.number));
        let numbers: Vec<Option<u32>> = stored.iter().map(number).collect();
        let goal = (0..MOST_BITS).map_while(|bit| {
            let mut lows = (0..numbers.len()).filter(|low| low >> bit & 1 == 0);
            let difference = lows.find_map(|low| Some(numbers[low]? ^ (*numbers.get(low | 1 << bit)?)?))?;
            Some(difference.is_power_of_two().then(|| difference.ilog2()))
        });
        let goal = goal.collect();
        stages.push(stores);
        Some(Network { stages, goal, scalar: block.writes[0].element })
    }
}

impl Graph<'_> {
    fn stored(&self) -> impl Iterator<Item = Value> {
        let results = self.block.writes.iter().flat_map(|run| run.values.iter().flatten());
        results.map(|&value| Term::without_negations(self.function, value, false).value)
    }

    /// The values with a stage that a use of `value` needs.
    fn standing_for(&self, value: Value) -> SmallVec<[Value; 4]> {
        match self.block.node(value) {
            Some(_) if self.grain == Grain::Fine => [value].into_iter().collect(),
            _ => self.block.inputs(value),
        }
    }

    fn inputs(&self, value: Value) -> SmallVec<[Value; 4]> {
        match self.block.node(value) {
            Some(node) if self.grain == Grain::Coarse => node.inputs.clone(),
            node => node
                .iter()
                .flat_map(|node| &node.operands)
                .flat_map(|term| self.standing_for(term.value))
                .collect(),
        }
    }

    /// The values, by the number of bits in which the positions of the loads that they draw on differ.
    fn passes(&self, values: &[Value]) -> Vec<Vec<Value>> {
        let mut passes = vec![Vec::new(); u32::BITS as usize + 1];
        // The bits that some position has, and those that all have.
        let mut positions: FxHashMap<Value, (u32, u32)> = FxHashMap::default();
        for &value in values {
            let (some, all) = match self.block.source(value) {
                Some(&Source::Loaded { position, .. }) => (position, position),
                _ => self
                    .inputs(value)
                    .iter()
                    .map(|input| positions[input])
                    .reduce(|a, b| (a.0 | b.0, a.1 & b.1))
                    .unwrap_or_default(),
            };
            positions.insert(value, (some, all));
            passes[(some ^ all).count_ones() as usize].push(value);
        }
        passes
    }

    /// Each value with a stage that the stores need, with that stage and the one of its last use.
    fn lives(&self, timing: Timing) -> Vec<(Value, u32, u32)> {
        let is_computed = |value| self.block.node(value).is_some();
        let values: Vec<Value> = self
            .block
            .values(self.function)
            .filter(|&value| self.standing_for(value)[..] == [value])
            .collect();
        let passes = if timing == Timing::ByPasses { self.passes(&values) } else { vec![values.clone()] };
        let (mut stages, mut reached): (FxHashMap<Value, u32>, u32) = Default::default();
        for pass in passes {
            let begins_after = reached;
            for value in pass {
                let latest =
                    self.inputs(value).iter().map(|input| stages[input]).fold(begins_after, u32::max);
                let stage = if is_computed(value) { latest + 1 } else { 0 };
                stages.insert(value, stage);
                reached = reached.max(stage);
            }
        }
        let outputs: Vec<Value> = self.stored().flat_map(|value| self.standing_for(value)).collect();
        let end = 1 + outputs.iter().map(|output| stages[output]).max().unwrap_or(0);
        let mut uses: FxHashMap<Value, (u32, u32)> =
            outputs.into_iter().map(|output| (output, (end, end))).collect();
        let mut lives = Vec::new();
        for &value in values.iter().rev() {
            let Some(&(first_use, last_use)) = uses.get(&value) else { continue };
            let stage =
                if timing == Timing::Late && is_computed(value) { first_use - 1 } else { stages[&value] };
            for input in self.inputs(value) {
                let (first, last) = uses.entry(input).or_insert((stage, stage));
                (*first, *last) = (stage.min(*first), stage.max(*last));
            }
            lives.push((value, stage, last_use));
        }
        lives.reverse();
        lives
    }
}

impl Stage {
    /// The stage after this one, given each of its values with its op and inputs.
    fn next(
        &self,
        members: impl Iterator<Item = (Value, Option<(Class, Arith)>, SmallVec<[Value; 4]>)>,
        gaps: Gaps,
    ) -> Option<Stage> {
        let numbers: FxHashMap<Value, u32> =
            self.entries.iter().map(|entry| (entry.value, entry.number)).collect();
        let entry = |(value, op, inputs): (_, _, SmallVec<[Value; 4]>)| {
            let inputs: SmallVec<[u32; 4]> = inputs.iter().map(|input| numbers[input]).collect();
            Some(Entry { value, number: *inputs.first()?, op, inputs })
        };
        let mut stage = Stage { entries: members.map(entry).collect::<Option<_>>()?, prices: Vec::new() };
        let mixed = stage.mixed(self.sparse_bits().filter(|_| gaps == Gaps::Closed));
        let mut sharing: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
        for (position, entry) in stage.entries.iter_mut().enumerate() {
            entry.number = reduce(&mixed, entry.number);
            sharing.entry(entry.number).or_default().push(position);
        }
        let places = stage.places_of_rank(&mixed, &sharing)?;
        // A butterfly that lacks its imaginary parts still has its sums in one half and its differences in the other.
        let stride = |count: usize| {
            if gaps == Gaps::Kept { (1 << places.len()) / count.next_power_of_two() } else { 1 }
        };
        for (&position, rank) in
            sharing.values().flat_map(|sharing| sharing.iter().zip((0u32..).step_by(stride(sharing.len()))))
        {
            stage.entries[position].number |=
                places.iter().zip(0..).map(|(place, bit)| (rank >> bit & 1) << place).sum::<u32>();
        }
        let positions: FxHashMap<u32, &Entry> =
            stage.entries.iter().map(|entry| (entry.number, entry)).collect();
        let used = stage.entries.iter().fold(0, |used, entry| used | entry.number);
        let price = |bit: u32| {
            Some(1 << bit).filter(|bit| used & bit != 0).and_then(|bit| stage.price(&positions, bit, gaps))
        };
        let prices = (0..MOST_BITS).map(price).collect();
        Some(Stage { prices, ..stage })
    }

    /// The bits that most numbers have no partner in. The next stage numbers those afresh, to close the gaps.
    fn sparse_bits(&self) -> impl Iterator<Item = u32> {
        let numbers: FxHashSet<u32> = self.entries.iter().map(|entry| entry.number).collect();
        let used = numbers.iter().fold(0, |used, number| used | number);
        let is_sparse = move |bit: &u32| {
            used & bit != 0
                && 4 * numbers.iter().filter(|&number| numbers.contains(&(number ^ bit))).count()
                    <= 3 * numbers.len()
        };
        (0..MOST_BITS).map(|bit| 1 << bit).filter(is_sparse)
    }

    /// A basis for the differences between the inputs of one value and for `more`, highest leading bit first.
    fn mixed(&self, more: impl Iterator<Item = u32>) -> Vec<u32> {
        let differences = self
            .entries
            .iter()
            .flat_map(|entry| entry.inputs[1..].iter().map(|input| input ^ entry.inputs[0]));
        let mut basis: Vec<u32> = Vec::new();
        for difference in more.chain(differences) {
            let new = reduce(&basis, difference);
            if new != 0 {
                basis.insert(basis.partition_point(|&known| known > new), new);
            }
        }
        basis
    }

    /// The bit of the number that each bit of the rank goes in: the mixed one that it follows most often.
    fn places_of_rank(&self, mixed: &[u32], sharing: &FxHashMap<u32, Vec<usize>>) -> Option<Vec<u32>> {
        let bits = sharing.values().map(Vec::len).max()?.next_power_of_two().ilog2();
        let follows = |bit: u32, place: u32| {
            let pairs = sharing.values().filter_map(|sharing| Some((sharing[0], *sharing.get(1 << bit)?)));
            let shifts = |&(a, b): &(usize, usize)| {
                let (a, b) = (&self.entries[a].inputs, &self.entries[b].inputs);
                a.iter().any(|input| !b.contains(input) && b.contains(&(input ^ 1 << place)))
            };
            pairs.filter(shifts).count()
        };
        let pivots: Vec<u32> = mixed.iter().rev().map(|vector| vector.ilog2()).collect();
        let kept = sharing.keys().fold(0, |kept, number| kept | number);
        let spare = (0..MOST_BITS).filter(|place| kept >> place & 1 == 0 && !pivots.contains(place));
        let free: Vec<u32> = pivots.iter().copied().chain(spare).collect();
        let mut offers: Vec<(u32, u32)> =
            (0..bits).flat_map(|bit| free.iter().map(move |&place| (bit, place))).collect();
        offers.sort_by_cached_key(|&(bit, place)| {
            std::cmp::Reverse(if pivots.contains(&place) { follows(bit, place) } else { 0 })
        });
        let mut places = vec![None; bits as usize];
        for (bit, place) in offers {
            if places[bit as usize].is_none() && !places.contains(&Some(place)) {
                places[bit as usize] = Some(place);
            }
        }
        places.into_iter().collect()
    }

    /// What it takes to compute, in two lanes, each two entries that differ in `bit`.
    fn price(&self, by_number: &FxHashMap<u32, &Entry>, bit: u32, gaps: Gaps) -> Option<Price> {
        let lows = self.entries.iter().filter(|entry| entry.number & bit == 0);
        let pairs = lows.filter_map(|low| Some((low, *by_number.get(&(low.number | bit))?)));
        let (mut in_order, mut shuffled) = (FxHashSet::default(), FxHashSet::default());
        let (mut count, mut blended, mut padded) = (0, 0, FxHashSet::default());
        for (low, high) in pairs {
            if low.op.map(|(class, _)| class) != high.op.map(|(class, _)| class) {
                if gaps == Gaps::Closed {
                    return None;
                }
                // The op of one lane went with a zero, so that lane is blended in.
                blended += 1;
                continue;
            }
            count += 2;
            blended += usize::from(low.op != high.op);
            let (mut lows, mut highs) = (low.inputs.clone(), high.inputs.clone());
            for &input in
                low.inputs.iter().filter(|&&input| input & bit == 0 && high.inputs.contains(&(input | bit)))
            {
                in_order.insert(input);
                lows.retain(|other| *other != input);
                highs.retain(|other| *other != input | bit);
            }
            while !highs.is_empty()
                && let Some(input) = lows.pop()
            {
                let position =
                    highs.iter().position(|&other| other == input ^ bit).unwrap_or(highs.len() - 1);
                shuffled.insert((input, highs.remove(position)));
            }
            padded.extend(lows.into_iter().chain(highs));
        }
        let again = shuffled.iter().filter(|&&(low, _)| in_order.contains(&(low & !bit))).count();
        let always = 2 * again + 4 * blended;
        let price = Price {
            always: always as u32,
            unless_moved: 2 * (shuffled.len() - again) as u32,
            padded: padded.len() as u32,
        };
        (4 * count >= 3 * self.entries.len()).then_some(price)
    }
}

/// A number without the leading bits of a basis.
fn reduce(basis: &[u32], number: u32) -> u32 {
    basis.iter().fold(number, |number, &vector| number.min(number ^ vector))
}
