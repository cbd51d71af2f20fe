//! Places a function's blocks, with its loops aligned and its branches as short as they can be.

use std::ops::RangeInclusive;

/// A block that is ready but for the distances to other places. All sizes are in the target's own unit.
pub(crate) trait Block {
    /// Without its padding.
    fn size(&self) -> usize;

    /// What should come ahead of a loop of this size, which would otherwise begin at `start`.
    fn loop_padding(start: usize, size: usize) -> usize;

    fn padding(&mut self) -> &mut usize;

    /// Lengthens the branches that do not reach, given where it and every block start. Returns whether there were any.
    fn lengthen_branches(&mut self, start: usize, starts: &[usize]) -> bool;
}

/// Aligns the loops, and lengthens branches until all reach. None ever shrinks, so this ends.
pub(crate) fn relax<B: Block>(blocks: &mut [B], loops: &[RangeInclusive<usize>], start: usize) {
    loop {
        let (mut starts, mut end, mut loops) = (Vec::new(), start, loops.iter().peekable());
        for position in 0..blocks.len() {
            if let Some(body) = loops.next_if(|body| *body.start() == position) {
                let size = blocks[body.clone()].iter().map(B::size).sum();
                *blocks[position].padding() = B::loop_padding(end, size);
            }
            starts.push(end + *blocks[position].padding());
            end = starts[position] + blocks[position].size();
        }
        let mut has_grown = false;
        for (block, &start) in blocks.iter_mut().zip(&starts) {
            has_grown |= block.lengthen_branches(start, &starts);
        }
        if !has_grown {
            return;
        }
    }
}
