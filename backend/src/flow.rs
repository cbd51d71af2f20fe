//! Loops and lifetimes, read off the order of the blocks. They guide choices, and no result rests on them.

use std::ops::RangeInclusive;

use cranelift_entity::SecondaryMap;
use nc_dialects::{Function, Value};

/// The blocks of each loop by their positions, from its header to its last back edge, in the headers' order.
pub(crate) fn loops(function: &Function) -> Vec<RangeInclusive<usize>> {
    let (blocks, positions) = (&function.layout.blocks, function.block_positions());
    let mut latches = vec![None; blocks.len()];
    for (position, block) in blocks.iter().enumerate().filter(|(_, block)| !block.cold) {
        for (successor, _) in function.terminator(block.region).successors() {
            if positions[successor] <= position {
                latches[positions[successor]] = Some(position);
            }
        }
    }
    latches.into_iter().enumerate().filter_map(|(header, latch)| Some(header..=latch?)).collect()
}

/// The loops that hold no other.
pub(crate) fn innermost_loops(function: &Function) -> Vec<RangeInclusive<usize>> {
    let loops = loops(function);
    let is_innermost =
        |&index: &usize| loops.get(index + 1).is_none_or(|next| next.start() > loops[index].end());
    (0..loops.len()).filter(is_innermost).map(|index| loops[index].clone()).collect()
}

/// The branches that reach a terminator's targets, given the block that the code would fall into. Each has
/// a condition if it is not always taken.
pub(crate) fn branches<C: Copy + PartialEq>(
    condition: Option<C>,
    opposite: fn(C) -> C,
    targets: &[usize],
    next: usize,
) -> impl Iterator<Item = (Option<C>, usize)> {
    let wanted = match *targets {
        [taken, otherwise] if taken == next => vec![(condition.map(opposite), otherwise)],
        [taken, otherwise] => vec![(condition, taken), (None, otherwise)],
        _ => targets.iter().map(|&target| (None, target)).collect(),
    };
    wanted.into_iter().filter(move |&branch| branch != (None, next))
}

/// In which block each value is defined, and how far it is needed.
pub(crate) struct Lifetimes {
    first: SecondaryMap<Value, usize>,
    /// The last block, and whether the value is needed after it too, by way of a back edge.
    last: SecondaryMap<Value, (usize, bool)>,
}

impl Lifetimes {
    pub fn new(function: &Function) -> Lifetimes {
        let (mut first, mut last) = (SecondaryMap::new(), SecondaryMap::<Value, (usize, bool)>::new());
        let mut loops = loops(function).into_iter().peekable();
        let mut around: Vec<RangeInclusive<usize>> = Vec::new();
        for (position, block) in function.layout.blocks.iter().enumerate() {
            around.retain(|blocks| blocks.contains(&position));
            around.extend(loops.next_if(|blocks| *blocks.start() == position));
            function[block.region].parameters.iter().for_each(|&value| first[value] = position);
            for &op in &function[block.region].ops {
                for &value in &function[op].operands {
                    let entered =
                        around.get(around.partition_point(|blocks| *blocks.start() <= first[value]));
                    last[value] =
                        last[value].max(entered.map_or((position, false), |blocks| (*blocks.end(), true)));
                }
                function[op].results.iter().for_each(|&value| first[value] = position);
            }
        }
        Lifetimes { first, last }
    }

    pub fn first_block(&self, value: Value) -> usize {
        self.first[value]
    }

    pub fn last_block(&self, value: Value) -> usize {
        self.last[value].0
    }

    /// Whether a value is still needed once the block at this position has run.
    pub fn outlives(&self, value: Value, block: usize) -> bool {
        self.last[value] > (block, false)
    }
}
