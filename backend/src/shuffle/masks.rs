//! Recognises masks among integer vectors. Saturating packs narrow them in one instruction.

use nc_dialects::{Arith, ArithShape, Function, Kind, Value, Vector};

/// How many ops to look back through.
const REACH: u32 = 10;

/// The size of the lanes of `value` that are each known to be zero or all ones, or else 0.
pub(crate) fn mask_width(function: &Function, value: Value) -> u8 {
    width_within(function, value, REACH)
}

fn width_within(function: &Function, value: Value, reach: u32) -> u8 {
    let (Some(op), Some(reach)) = (function.producer(value), reach.checked_sub(1)) else { return 0 };
    let ty = function.ty(value);
    let own = ty.scalar.bytes() as u8;
    let of_operands = || {
        let mut widths = op.operands.iter().map(|&operand| width_within(function, operand, reach));
        widths.try_fold(u8::MAX, |least, width| (width > 0).then_some(least.min(width))).unwrap_or(0)
    };
    match &op.kind {
        Kind::Const(lanes) if lanes.iter().all(|&lane| lane == 0 || lane == ty.scalar.all_ones()) => own,
        Kind::Vector(Vector::FirstLanes) => own,
        Kind::Arith(op) if op.shape() == ArithShape::Compare => own,
        Kind::Arith(Arith::And | Arith::Or | Arith::Xor | Arith::Not | Arith::Bitcast) => of_operands(),
        Kind::Vector(Vector::Permute(_)) => of_operands().min(own),
        _ => 0,
    }
}
