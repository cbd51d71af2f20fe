//! The checks on entry that keep each array that a kernel writes apart from the others, and from itself.

use std::cmp::Reverse;

use nc_dialects::{Arith, Builder, Scalar, Status, Value};

use super::Lowering;

/// Where the elements of a kernel's array lie.
pub(super) struct Footprint {
    /// That of the element whose indices are all 0.
    pub address: Value,
    /// The lowest address, and how many bytes from there take in every element. An empty array has none.
    pub start: Value,
    pub bytes: Value,
    pub element_bytes: i64,
    /// The extent of each axis, and its stride in bytes.
    pub axes: Vec<(Value, Value)>,
    pub is_strided: bool,
}

impl Lowering<'_> {
    /// Refuses arrays that share a byte, unless they `may_coincide` and start at the same element.
    pub(super) fn require_apart(&mut self, arrays: [&Footprint; 2], may_coincide: bool) {
        if self.spend(1).is_err() {
            return;
        }
        let builder = &mut self.builder;
        let [first, second] = arrays;
        let mut apart =
            [(first, second), (second, first)].map(|(this, other)| starts_outside(builder, this, other));
        if may_coincide {
            let coincide = builder.arith(Arith::Eq, &[first.address, second.address]);
            apart = apart.map(|apart| builder.arith(Arith::Or, &[apart, coincide]));
        }
        let is_comparable =
            first.axes.len() == second.axes.len() && first.element_bytes == second.element_bytes;
        if !(is_comparable && (first.is_strided || second.is_strided)) {
            return apart.into_iter().for_each(|apart| builder.check(apart, Status::OVERLAP));
        }
        let apart = builder.arith(Arith::And, &apart);
        unless(builder, apart, |builder| {
            for (ours, theirs) in first.axes.iter().zip(&second.axes) {
                let is_equal = builder.arith(Arith::Eq, &[ours.1, theirs.1]);
                builder.check(is_equal, Status::OVERLAP);
            }
            Search::new(builder, arrays, 0).run(builder);
        });
    }

    /// Refuses strides by which two indices reach one element.
    pub(super) fn require_distinct_elements(&mut self, array: &Footprint) {
        let builder = &mut self.builder;
        let (mut is_nested, mut inner) = (builder.boolean(true), builder.index(array.element_bytes));
        for (extent, stride) in
            widest_first(builder, &array.axes).into_iter().rev().map(|axis| array.axes[axis])
        {
            let (step, last) =
                (builder.arith(Arith::Abs, &[stride]), builder.arith_with(Arith::Sub, extent, 1));
            let clears_inner = builder.arith(Arith::Le, &[inner, step]);
            is_nested = builder.arith(Arith::And, &[is_nested, clears_inner]);
            let reach = builder.arith(Arith::Mul, &[last, step]);
            inner = builder.arith(Arith::Add, &[inner, reach]);
        }
        let is_empty = builder.arith_with(Arith::Eq, array.bytes, 0);
        let is_plain = builder.arith(Arith::Or, &[is_nested, is_empty]);
        unless(builder, is_plain, |builder| {
            for &(extent, stride) in &array.axes {
                let moves = [(Arith::Ne, stride, 0), (Arith::Eq, extent, 1)]
                    .map(|(op, value, to)| builder.arith_with(op, value, to));
                let moves = builder.arith(Arith::Or, &moves);
                builder.check(moves, Status::OVERLAP);
            }
            Search::new(builder, [array, array], 1).run(builder);
        });
    }
}

/// Whether `this` is empty, or its lowest byte is not among those of `other`.
fn starts_outside(builder: &mut Builder, this: &Footprint, other: &Footprint) -> Value {
    let offset = builder.arith(Arith::Sub, &[this.start, other.start]);
    let operands = [other.bytes, offset].map(|value| builder.cast(value, Scalar::U64));
    let is_outside = builder.arith(Arith::Le, &operands);
    if this.bytes == other.bytes {
        return is_outside;
    }
    let is_empty = builder.arith_with(Arith::Eq, this.bytes, 0);
    builder.arith(Arith::Or, &[is_outside, is_empty])
}

fn unless(builder: &mut Builder, condition: Value, mut checks: impl FnMut(&mut Builder)) {
    builder.if_else(condition, |builder, holds| {
        if !holds {
            checks(builder);
        }
        Vec::new()
    });
}

/// The positions of the axes, by their strides as far as those are known. Run-time ones count as wide.
fn widest_first(builder: &Builder, axes: &[(Value, Value)]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..axes.len()).collect();
    order.sort_by_key(|&axis| Reverse(builder.integer(axes[axis].1).map_or(u64::MAX, i64::unsigned_abs)));
    order
}

/// Counts the differences of indices at which two arrays of equal strides, neither empty, share a byte.
///
/// On each axis it tries only the differences that the later axes could make up for. That is two or three
/// where the strides nest, and on the last axis it is a division.
struct Search {
    /// For each axis, the bytes of one step and the most steps from the lowest difference to the highest.
    axes: Vec<(Value, Value)>,
    /// How far the second array lies past the lowest difference.
    distance: Value,
    element_bytes: i64,
    /// How many meetings are harmless. An array meets itself once.
    allowed: i64,
}

impl Search {
    fn new(builder: &mut Builder, [first, second]: [&Footprint; 2], allowed: i64) -> Search {
        let mut distance = builder.arith(Arith::Sub, &[second.address, first.address]);
        let mut axes = Vec::new();
        for axis in widest_first(builder, &first.axes) {
            let stride = first.axes[axis].1;
            let [up, down] =
                [first, second].map(|array| builder.arith_with(Arith::Sub, array.axes[axis].0, 1));
            let backwards = builder.arith_with(Arith::Lt, stride, 0);
            let (below, step) = (builder.select(backwards, up, down), builder.arith(Arith::Abs, &[stride]));
            let lowest = builder.arith(Arith::Mul, &[below, step]);
            distance = builder.arith(Arith::Add, &[distance, lowest]);
            let (steps, stands) =
                (builder.arith(Arith::Add, &[up, down]), builder.arith_with(Arith::Eq, stride, 0));
            axes.push((builder.arith_with(Arith::Max, step, 1), builder.select(stands, step, steps)));
        }
        Search { axes, distance, element_bytes: first.element_bytes, allowed }
    }

    fn run(&self, builder: &mut Builder) {
        let none = builder.index(0);
        self.axis(builder, &self.axes, self.distance, none);
    }

    /// Adds to `found` the ways in which `axes` can cover `distance` to within an element.
    fn axis(&self, builder: &mut Builder, axes: &[(Value, Value)], distance: Value, found: Value) -> Value {
        let ((step, steps), later) = (axes[0], &axes[1..]);
        let slack = builder.index(self.element_bytes - 1);
        let reach = later.iter().fold(slack, |reach, &(step, steps)| {
            let along = builder.arith(Arith::Mul, &[step, steps]);
            builder.arith(Arith::Add, &[reach, along])
        });
        let shortest = builder.arith(Arith::Sub, &[distance, reach]);
        let too_long = builder.arith_with(Arith::Add, distance, self.element_bytes);
        let [start, end] = [shortest, too_long].map(|bytes| steps_to_reach(builder, bytes, step));
        let count = builder.arith_with(Arith::Add, steps, 1);
        let end = builder.arith(Arith::Min, &[end, count]);
        if later.is_empty() {
            let ways = builder.arith(Arith::Sub, &[end, start]);
            let ways = builder.arith_with(Arith::Max, ways, 0);
            let found = builder.arith(Arith::Add, &[found, ways]);
            let is_harmless = builder.arith_with(Arith::Le, found, self.allowed);
            builder.check(is_harmless, Status::OVERLAP);
            return found;
        }
        let one = builder.index(1);
        builder.for_loop([start, end, one], &[found], |builder, taken, found| {
            let covered = builder.arith(Arith::Mul, &[taken, step]);
            let left = builder.arith(Arith::Sub, &[distance, covered]);
            vec![self.axis(builder, later, left, found[0])]
        })[0]
    }
}

/// The fewest steps, from 0 up, that cover at least this many bytes.
fn steps_to_reach(builder: &mut Builder, bytes: Value, step: Value) -> Value {
    let bytes = builder.arith_with(Arith::Max, bytes, 0);
    let padded = builder.arith(Arith::Add, &[bytes, step]);
    let padded = builder.arith_with(Arith::Sub, padded, 1);
    builder.arith(Arith::Div, &[padded, step])
}
