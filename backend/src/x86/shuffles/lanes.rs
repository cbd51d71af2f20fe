//! Moves scalars into the lanes of a vector, and out.

use nc_dialects::machine::Register;
use nc_dialects::{Cost, Scalar, Type, Value};

use super::super::emit::size_suffix;
use super::super::{Features, Selector};
use super::programs::shuffle;
use crate::select::operands;
use crate::shuffle::BLOCK;
use crate::shuffle::ops::{lowered, of_lanes, plain, repeated};

/// Of getting a scalar between its own register and lane 0.
pub(super) fn crossing_cost(scalar: Type) -> Cost {
    if scalar.scalar.is_float() { Cost::default() } else { Cost { throughput: 1.0, latency: 3.0 } }
}

pub(super) fn build_cost(vector: Type) -> Cost {
    let each = if vector.scalar.is_float() { 0.3 } else { 1.0 };
    Cost { throughput: each * vector.lanes as f32, latency: 3.0 + vector.lanes as f32 }
}

fn block_of(scalar: Scalar) -> Type {
    scalar.by(BLOCK as u32 / scalar.bytes())
}

fn crossing_move(scalar: Scalar) -> &'static str {
    if scalar.bytes() == 8 { "movq" } else { "movd" }
}

/// Whether `pinsr` and `pextr` take integers of this type.
fn reaches_lanes(selector: &Selector, scalar: Scalar) -> bool {
    scalar.is_integer() && (scalar.bytes() == 2 || selector.has(Features::SSE4))
}

fn in_lane_zero(selector: &mut Selector, value: Value) -> Register {
    let (register, scalar) = (selector.register(value), selector.source.ty(value).scalar);
    if scalar.is_float() {
        register
    } else {
        selector.simd(crossing_move(scalar), block_of(scalar), operands![register])
    }
}

pub(super) fn splat(selector: &mut Selector, value: Value, vector: Type) -> Register {
    if vector.scalar.is_integer() && selector.has(Features::AVX512) {
        let register = selector.register(value);
        return selector.op(["vpbroadcast", size_suffix(vector.scalar.bytes())], vector, operands![register]);
    }
    let register = in_lane_zero(selector, value);
    shuffle(selector, plain(repeated(vector)), vector.scalar, [register; 2])
}

/// Inserts integers one by one into each block. Otherwise builds each half, and joins them.
pub(super) fn build(selector: &mut Selector, values: &[Value], scalar: Scalar) -> Register {
    let block = block_of(scalar);
    if values.len() == 1 || reaches_lanes(selector, scalar) && values.len() as u32 <= block.lanes {
        let first = in_lane_zero(selector, values[0]);
        return (1..).zip(&values[1..]).fold(first, |vector, (lane, &value): (i64, _)| {
            let register = selector.register(value);
            selector.simd(["pinsr", size_suffix(scalar.bytes())], block, operands![vector, register, lane])
        });
    }
    let half = values.len() / 2;
    let halves = [&values[..half], &values[half..]].map(|half| build(selector, half, scalar));
    let joined = of_lanes(scalar, (0..values.len()).map(|lane| Ok((lane / half, (lane % half) as u32))));
    shuffle(selector, plain(joined), scalar, halves)
}

pub(super) fn extract(selector: &mut Selector, vector: Value, lane: u32) -> Register {
    let (register, ty) = (selector.register(vector), selector.source.ty(vector));
    let (scalar, block) = (ty.scalar, block_of(ty.scalar));
    let offset = lane % block.lanes;
    if offset > 0 && reaches_lanes(selector, scalar) {
        let whole_block = of_lanes(scalar, (0..block.lanes).map(|k| Ok((0, lane - offset + k))));
        let block = shuffle(selector, plain(whole_block), scalar, [register; 2]).view(BLOCK as u32);
        return selector.simd(
            ["pextr", size_suffix(scalar.bytes())],
            scalar.into(),
            operands![block, i64::from(offset)],
        );
    }
    let lowest = shuffle(selector, plain(lowered(ty, lane)), scalar, [register; 2]).view(BLOCK as u32);
    if scalar.is_float() {
        lowest
    } else {
        selector.simd(crossing_move(scalar), scalar.into(), operands![lowest])
    }
}
