//! Cuts ranges of indices into groups and blocks. Each loop counts its groups, so that it has a step of 1.

use nc_dialects::{Arith, Builder, Rewriter, Scalar, Value};

use crate::vectorise::strips::cut_short;

/// From the first, to below the second, which may be less.
pub type Range = [Value; 2];

/// Loops over a range in groups of each size in turn, for as long as a whole one is left. The last size is 1.
/// The first size is passed over if `takes_first` is false.
pub fn in_steps(
    rewriter: &mut Rewriter,
    [mut start, end]: Range,
    sizes: &[u32],
    mut takes_first: Option<Value>,
    initial: &[Value],
    mut body: impl FnMut(&mut Rewriter, &[Value], &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let (mut carried, zero, one) = (initial.to_vec(), rewriter.new.index(0), rewriter.new.index(1));
    let end = rewriter.new.arith(Arith::Max, &[start, end]);
    for &size in sizes {
        let left = rewriter.new.arith(Arith::Sub, &[end, start]);
        let groups = quotient(&mut rewriter.new, left, size);
        let groups = takes_first.take().map_or(groups, |takes| rewriter.new.select(takes, groups, zero));
        if rewriter.new.integer(groups) != Some(0) {
            carried =
                Builder::for_loop_in(rewriter, [zero, groups, one], &carried, |rewriter, group, carried| {
                    let first = past(&mut rewriter.new, start, group, size);
                    let indices: Vec<Value> =
                        (0..size).map(|k| rewriter.new.arith_with(Arith::Add, first, k.into())).collect();
                    body(rewriter, &indices, carried)
                });
        }
        start = past(&mut rewriter.new, start, groups, size);
    }
    carried
}

/// A block of a range, which is empty only if that is.
#[derive(Clone, Copy)]
pub struct Block {
    pub range: Range,
    pub is_first: Value,
    pub is_last: Value,
}

/// Loops over a range in blocks of at most `size`. An empty range has `fewest`, which is 0 or 1.
pub fn in_blocks(
    rewriter: &mut Rewriter,
    range @ [start, _]: Range,
    size: u32,
    fewest: i64,
    initial: &[Value],
    body: impl FnOnce(&mut Rewriter, Block, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let builder = &mut rewriter.new;
    let total = length(builder, range);
    let rounded = builder.arith_with(Arith::Add, total, i64::from(size) - 1);
    let count = quotient(builder, rounded, size);
    let bounds = [builder.index(0), builder.arith_with(Arith::Max, count, fewest), builder.index(1)];
    Builder::for_loop_in(rewriter, bounds, initial, |rewriter, number, carried| {
        let builder = &mut rewriter.new;
        let done = builder.arith_with(Arith::Mul, number, size.into());
        let (first, left) =
            (builder.arith(Arith::Add, &[start, done]), builder.arith(Arith::Sub, &[total, done]));
        let taken = builder.arith_with(Arith::Min, left, size.into());
        let range = [first, builder.arith(Arith::Add, &[first, taken])];
        let is_first = builder.arith_with(Arith::Eq, number, 0);
        let is_last = builder.arith_with(Arith::Le, left, size.into());
        body(rewriter, Block { range, is_first, is_last }, carried)
    })
}

/// Lengths that no loop could ever finish are cut short, so that sums of them do not wrap.
pub fn length(builder: &mut Builder, [start, end]: Range) -> Value {
    let end = builder.arith(Arith::Max, &[start, end]);
    let length = builder.arith(Arith::Sub, &[end, start]);
    cut_short(builder, length)
}

fn quotient(builder: &mut Builder, count: Value, size: u32) -> Value {
    let count = builder.cast(count, Scalar::U64);
    let quotient = builder.arith_with(Arith::Div, count, size.into());
    builder.cast(quotient, Scalar::I64)
}

fn past(builder: &mut Builder, start: Value, groups: Value, size: u32) -> Value {
    let done = builder.arith_with(Arith::Mul, groups, size.into());
    builder.arith(Arith::Add, &[start, done])
}
