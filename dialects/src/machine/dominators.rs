//! Which blocks lie on every path to which others. Before allocation a block comes after all that lead to
//! it, back edges aside, so one pass finds them.

use crate::Function;

/// The dominator tree. Each block's descendants take the numbers that follow its own.
pub(super) struct Dominators {
    numbers: Vec<usize>,
    sizes: Vec<usize>,
}

impl Dominators {
    pub fn new(function: &Function) -> Result<Dominators, &'static str> {
        let (blocks, positions) = (&function.layout.blocks, function.block_positions());
        let (mut entries, mut back_edges) = (vec![Vec::new(); blocks.len()], Vec::new());
        for (source, block) in blocks.iter().enumerate() {
            for target in function.terminator(block.region).successors().map(|(region, _)| positions[region])
            {
                if target > source { entries[target].push(source) } else { back_edges.push((source, target)) }
            }
        }
        let mut parents = vec![0];
        for sources in &entries[1..] {
            let meet = |mut a: usize, mut b: usize| {
                while a != b {
                    (a, b) = (parents[a.max(b)], a.min(b));
                }
                a
            };
            parents.push(
                sources
                    .iter()
                    .rev()
                    .copied()
                    .reduce(meet)
                    .ok_or("a block must be reached from one above it")?,
            );
        }
        let mut sizes = vec![1; blocks.len()];
        (1..blocks.len()).rev().for_each(|block| sizes[parents[block]] += sizes[block]);
        let (mut numbers, mut next_free) = (vec![0; blocks.len()], vec![1; blocks.len()]);
        for block in 1..blocks.len() {
            numbers[block] = next_free[parents[block]];
            next_free[parents[block]] += sizes[block];
            next_free[block] = numbers[block] + 1;
        }
        let dominators = Dominators { numbers, sizes };
        let closes_loop =
            |&(source, target): &(usize, usize)| target > 0 && dominators.dominates(target, source);
        back_edges
            .iter()
            .all(closes_loop)
            .then_some(dominators)
            .ok_or("a branch upwards must close a loop, whose one way in is not the entry")
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        (self.numbers[above]..self.numbers[above] + self.sizes[above]).contains(&self.numbers[below])
    }
}
