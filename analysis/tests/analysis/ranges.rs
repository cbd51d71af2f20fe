//! The range of each op against its definition.

use fastrand::Rng;
use nc_analysis::Range;
use nc_dialects::{Arith, ArithShape, FpModel, Scalar};

/// A special value, a small one or any at all.
fn draw(rng: &mut Rng, scalar: Scalar, special: &[u64]) -> u64 {
    match rng.u8(..4) {
        0 => rng.u64(..) & scalar.all_ones(),
        1 if scalar.is_float() => scalar.round(rng.f64() * 8.0 - 4.0),
        1 => scalar.wrap(rng.i128(-9..9)),
        _ => special[rng.usize(..special.len())],
    }
}

#[test]
fn each_op_stays_in_its_range() {
    let mut rng = Rng::with_seed(1);
    for (&op, from) in Arith::BASIC.iter().flat_map(|op| Scalar::ALL.map(|from| (op, from))) {
        let special = from.special_values();
        for _ in 0..if op.accepts(from) && op != Arith::Select { 150 } else { 0 } {
            let to = match op.shape() {
                ArithShape::Compare => Scalar::Bool,
                ArithShape::Convert => op.fixed_types().map_or(Scalar::ALL[rng.usize(1..13)], |(_, to)| to),
                ArithShape::Same(_) | ArithShape::Select => from,
            };
            if op == Arith::Bitcast && from.bits() != to.bits() {
                continue;
            }
            let samples: Vec<[u64; 3]> =
                (0..op.arity()).map(|_| [(); 3].map(|()| draw(&mut rng, from, &special))).collect();
            let hull = |values: &[u64; 3]| {
                values.map(|bits| Range::constant(from, bits)).into_iter().reduce(Range::join)
            };
            let operands: Vec<Range> = samples.iter().filter_map(hull).collect();
            let range = Range::of_op(op, from, to, FpModel::NAMED[rng.usize(..5)].0, &operands);
            for _ in 0..9 {
                let bits: Vec<u64> = samples.iter().map(|values| values[rng.usize(..3)]).collect();
                let Some(result) = op.evaluate(from, to, &bits) else { continue };
                let result = Range::constant(to, result);
                assert!(
                    result.is_within(range),
                    "{op:?} of {from} {operands:?} gave {result:?}, not in {range:?}"
                );
            }
        }
    }
}
