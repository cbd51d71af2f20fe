use fastrand::Rng;
use nc_dialects::{Argument, Arith, Builder, Memory, Scalar, Type, Value, Vector, compare, verify};

use super::{ACCESS, kernel, mock};
use crate::legalise::legalise;

/// Demands that made-up targets compute what `make` does from three random vectors.
fn check(make: impl Fn(&mut Builder, [Value; 3], Type) -> Value) {
    let mut rng = Rng::with_seed(1);
    for scalar in [Scalar::U8, Scalar::I16, Scalar::F32, Scalar::F64] {
        for ty in [2, 4, 16, 64].map(|lanes| scalar.by(lanes)) {
            let mut builder = kernel([scalar; 3]);
            let arrays = builder.arguments();
            let vectors = [0, 1, 2].map(|k| builder.value(Memory::Read(ACCESS), &[arrays[k]], ty));
            let result = make(&mut builder, vectors, ty);
            builder.statement(Memory::Write(ACCESS), &[result, arrays[0]]);
            let status = builder.int(Type::I32, 0);
            let plain = builder.finish(status);
            for percent in [0, 30, 60, 100] {
                let target = mock::target(percent, rng.u64(..));
                let legal = legalise(&plain, &target);
                verify(&legal).unwrap();
                assert_eq!(mock::illegal_op(&legal, &target), None);
                let array = |()| Argument::from_lanes(scalar, (0..64).map(|_| rng.u64(..)));
                compare(&plain, &legal, &[(); 3].map(array)).unwrap();
            }
        }
    }
}

#[test]
fn a_pick_takes_any_index_modulo_its_tables() {
    for tables in [1, 2] {
        check(|builder, mut operands, ty| {
            operands[0] = builder.value(Arith::Bitcast, &operands[..1], ty.of(ty.scalar.unsigned()));
            builder.value(Vector::Pick, &operands[..=tables], ty)
        });
    }
}

#[test]
fn a_compress_keeps_the_chosen_lanes_in_order_and_then_zeros() {
    check(|builder, [vector, a, b], ty| {
        let mask = builder.arith(Arith::Lt, &[a, b]);
        builder.value(Vector::Compress, &[vector, mask], ty)
    });
}

#[test]
fn a_count_is_that_of_the_true_lanes() {
    check(|builder, [_, a, b], _| {
        let mask = builder.arith(Arith::Lt, &[a, b]);
        builder.value(Vector::Count, &[mask], Type::I64)
    });
}
