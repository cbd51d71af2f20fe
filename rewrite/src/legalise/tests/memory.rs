use fastrand::Rng;
use nc_dialects::{
    Access, Argument, Arith, Builder, Control, Function, Memory, Scalar, Type, Value, Vector, compare, verify,
};

use super::{ACCESS, kernel, mock};
use crate::legalise::legalise;

const SHIFTED: Access = Access { offset: 8, ..ACCESS };

/// Copies from the first array to the second under a mask, and all that it read to the third.
/// The fourth holds the indices, if there are any, and the fifth what `mask` needs.
fn copy(ty: Type, index: Option<Scalar>, mask: impl Fn(&mut Builder, Value) -> Option<Value>) -> Function {
    let mut builder = kernel([ty.scalar, ty.scalar, ty.scalar, index.unwrap_or(Scalar::I32), Scalar::I64]);
    let arrays = builder.arguments();
    let indices = index.map(|index| builder.value(Memory::Read(ACCESS), &[arrays[3]], ty.of(index)));
    let rest: Vec<Value> = indices.into_iter().chain(mask(&mut builder, arrays[4])).collect();
    let [source, target] = [0, 1].map(|k| builder.arith_with(Arith::Sub, arrays[k], SHIFTED.offset.into()));
    let (read, write) = match index {
        Some(_) => (Memory::Gather(SHIFTED), Memory::Scatter(SHIFTED)),
        None => (Memory::Read(SHIFTED), Memory::Write(SHIFTED)),
    };
    let value = builder.value(read, &[&[source], &rest[..]].concat(), ty);
    builder.statement(Memory::Write(ACCESS), &[value, arrays[2]]);
    // Lanes with one index must differ, to show which of them wins.
    let steps = builder.lanes(ty.scalar, (0..ty.lanes.into()).collect::<Vec<u64>>());
    let value = builder.arith(Arith::Add, &[value, steps]);
    builder.statement(write, &[&[value, target], &rest[..]].concat());
    let status = builder.int(Type::I32, 0);
    builder.finish(status)
}

fn legalised(function: &Function, percent: u32, seed: u64) -> Function {
    let target = mock::target(percent, seed);
    let legal = legalise(function, &target);
    assert_eq!(mock::illegal_op(&legal, &target), None);
    verify(&legal).unwrap_or_else(|error| panic!("{error:?}"));
    legal
}

/// The first two arrays have `length` elements, so that the interpreter faults on any access past them.
fn check(functions: [&Function; 2], ty: Type, length: u32, indices: Argument, control: &[i64]) {
    let data = |count: u32, first: u64| Argument::from_lanes(ty.scalar, (first..).take(count as usize));
    let arguments =
        [data(length, 1), data(length, 100), data(ty.lanes, 200), indices, Argument::array(control)];
    compare(functions[0], functions[1], &arguments)
        .unwrap_or_else(|error| panic!("{ty}, {control:?}: {error}"));
}

fn loaded_mask(builder: &mut Builder, control: Value, lanes: u32) -> Value {
    let flags = builder.value(Memory::Read(ACCESS), &[control], Scalar::I64.by(lanes));
    builder.arith_with(Arith::Ne, flags, 0)
}

#[test]
fn a_tail_touches_only_its_lanes_and_takes_few_branches() {
    for scalar in [Scalar::U8, Scalar::F32, Scalar::I64] {
        for ty in [2, 3, 4, 5, 8, 12, 17, 64].map(|lanes| scalar.by(lanes)) {
            let function = copy(ty, None, |builder, control| {
                let count = builder.value(Memory::Read(ACCESS), &[control], Type::I64);
                Some(builder.value(Vector::FirstLanes, &[count], ty.of(Scalar::Bool)))
            });
            let legal = legalised(&function, 0, 0);
            for count in (-2..i64::from(ty.lanes) + 3).chain([i64::MIN, i64::MAX]) {
                check(
                    [&function, &legal],
                    ty,
                    count.clamp(0, ty.lanes.into()) as u32,
                    Argument::Null,
                    &[count],
                );
            }
            let branches =
                legal.ops_within(legal.body).into_iter().filter(|&op| legal[op].kind == Control::If.into());
            assert!(branches.count() as u32 <= 2 * (ty.lanes.ilog2() + 2));
        }
    }
}

#[test]
fn idle_lanes_of_other_masks_touch_nothing() {
    let mut rng = Rng::with_seed(1);
    for round in 0..200 {
        let ty = [Scalar::U8, Scalar::I16, Scalar::F32, Scalar::F64][rng.usize(..4)].by(rng.u32(2..10));
        let length = rng.u32(0..=ty.lanes);
        let flags: Vec<i64> = (0..ty.lanes).map(|lane| (lane < length && rng.u32(..4) != 0).into()).collect();
        let function = copy(ty, None, |builder, control| {
            let constant =
                builder.lanes(Scalar::Bool, flags.iter().map(|&flag| flag as u64).collect::<Vec<_>>());
            Some(if round % 2 == 0 { constant } else { loaded_mask(builder, control, ty.lanes) })
        });
        check([&function, &legalised(&function, 20, round)], ty, length, Argument::Null, &flags);
    }
}

#[test]
fn gathers_and_scatters_keep_their_order_and_skip_idle_lanes() {
    let mut rng = Rng::with_seed(2);
    for round in 0..200 {
        let ty = [Scalar::U8, Scalar::I32, Scalar::F64][rng.usize(..3)].by(rng.u32(2..10));
        let (index, is_masked) = (if rng.bool() { Scalar::I32 } else { Scalar::I64 }, rng.bool());
        let flags: Vec<i64> = (0..ty.lanes).map(|_| (!is_masked || rng.bool()).into()).collect();
        let indices = flags.iter().map(|&flag| if flag != 0 { rng.u64(..5) } else { index.wrap(-1000) });
        let indices = Argument::from_lanes(index, indices);
        let function = copy(ty, Some(index), |builder, control| {
            is_masked.then(|| loaded_mask(builder, control, ty.lanes))
        });
        check([&function, &legalised(&function, 40, round)], ty, 5, indices, &flags);
    }
}
