//! Masked and indexed accesses, masks, arguments, the frame and the counters of loops.

use fastrand::Rng;
use nc_dialects::{Argument, Arith, Memory, Scalar, Target, Type, Vector};

use crate::harness::{
    access, array, by_value, check, has, kernel, lane, mask_type, random_arguments, read, repeat, targets,
    write, write_mask,
};

fn vector_types(target: &Target) -> Vec<Type> {
    let scalars = [Scalar::U8, Scalar::I16, Scalar::I32, Scalar::U64, Scalar::F32, Scalar::F64];
    let types = scalars.into_iter().flat_map(|scalar| (1..7).map(move |power| scalar.by(1 << power)));
    types.filter(|ty| ty.bytes() <= target.vector_bytes).collect()
}

#[test]
fn first_lanes_takes_any_count_and_any_sees_only_its_own_lanes() {
    for target in targets() {
        for ty in vector_types(&target).into_iter().filter(|ty| ty.scalar.is_integer()) {
            let (mask, lanes) = (mask_type(&target, ty), ty.lanes as usize);
            let function = kernel(
                [by_value(Scalar::I64), array(ty.scalar, lanes), array(Scalar::U8, 2)],
                |builder, arguments| {
                    let (first, zero) =
                        (builder.value(Vector::FirstLanes, &arguments[..1], mask), builder.index(0));
                    write_mask(builder, arguments[1], zero, first, ty.scalar);
                    for (position, mask) in
                        [first, builder.arith(Arith::Not, &[first])].into_iter().enumerate()
                    {
                        let (any, position) =
                            (builder.value(Vector::Any, &[mask], Type::BOOL), builder.index(position as i64));
                        let any = builder.cast(any, Scalar::U8);
                        write(builder, arguments[2], position, any);
                    }
                },
            );
            let counts = [
                i64::MIN,
                -256,
                -1,
                0,
                1,
                lanes as i64 - 1,
                lanes as i64,
                lanes as i64 + 1,
                256,
                1 << 32,
                i64::MAX,
            ];
            let call = |count| {
                vec![
                    Argument::scalar(count),
                    Argument::from_lanes(ty.scalar, vec![0; lanes]),
                    Argument::array(&[7_u8; 2]),
                ]
            };
            check(&function, &target, &counts.map(call));
        }
    }
}

#[test]
fn accesses_touch_only_their_own_bytes() {
    let mut rng = Rng::with_seed(1);
    for target in targets() {
        for ty in vector_types(&target) {
            let (mask, lanes) = (mask_type(&target, ty), ty.lanes as usize);
            let function =
                kernel([array(ty.scalar, lanes), array(ty.scalar, lanes)], |builder, arguments| {
                    let zero = builder.index(0);
                    let value = read(builder, arguments[0], zero, ty);
                    let twice = builder.arith(Arith::Add, &[value, value]);
                    write(builder, arguments[1], zero, twice);
                });
            check(&function, &target, &[(); 3].map(|()| random_arguments(&mut rng, &function)));
            // Zeros compare equal, so the mask is true beyond its own lanes.
            let parameters = [
                array(ty.scalar, lanes - 1),
                array(ty.scalar, lanes - 1),
                array(ty.scalar, lanes),
                array(ty.scalar.signed(), lanes),
            ];
            let mut is_native = false;
            let function = kernel(parameters, |builder, arguments| {
                let (zero, signed) = (builder.index(0), ty.of(ty.scalar.signed()));
                let (flags, none) = (read(builder, arguments[3], zero, signed), builder.int(signed, 0));
                let chosen = builder.value(Arith::Eq, &[flags, none], mask);
                let [source, destination] = [0, 1].map(|position| access(builder, arguments[position], 0));
                is_native = has(&target, Memory::Read(source), &[Type::I64, mask], Some(ty));
                let value = builder.value(Memory::Read(source), &[arguments[0], chosen], ty);
                builder.statement(Memory::Write(destination), &[value, arguments[1], chosen]);
                write(builder, arguments[2], zero, value);
            });
            let call = |_| {
                let flags =
                    (1..=lanes).map(|lane| u64::from(lane == lanes || rng.bool())).collect::<Vec<_>>();
                [&random_arguments(&mut rng, &function)[..3], &[Argument::from_lanes(ty.scalar, flags)]]
                    .concat()
            };
            if is_native {
                check(&function, &target, &[(); 6].map(call));
            }
        }
    }
}

#[test]
fn gathers_and_scatters_follow_their_indices() {
    let mut rng = Rng::with_seed(2);
    for target in targets() {
        for (ty, index, is_masked) in vector_types(&target).into_iter().flat_map(|ty| {
            [
                (ty, Scalar::I32, false),
                (ty, Scalar::I32, true),
                (ty, Scalar::I64, false),
                (ty, Scalar::I64, true),
            ]
        }) {
            let (index, lanes, mut is_native) = (ty.of(index), ty.lanes as usize, false);
            let parameters = [
                array(ty.scalar, 9),
                array(ty.scalar, 9),
                array(ty.scalar, 3 * lanes),
                array(index.scalar, 3 * lanes),
            ];
            let function = kernel(parameters, |builder, arguments| {
                let [source, destination] =
                    [0, 1].map(|position| access(builder, arguments[position], 4 * ty.scalar.bytes()));
                is_native = has(&target, Memory::Gather(source), &[Type::I64, index], Some(ty));
                let zero = builder.index(0);
                let (first, limit) = (read(builder, arguments[2], zero, ty), builder.bits(ty, 0));
                let mask = Vec::from_iter(
                    is_masked.then(|| builder.value(Arith::Le, &[first, limit], mask_type(&target, ty))),
                );
                repeat(builder, 3 * lanes, ty.lanes, |builder, position| {
                    let (indices, old) = (
                        read(builder, arguments[3], position, index),
                        read(builder, arguments[2], position, ty),
                    );
                    let gathered = builder.value(
                        Memory::Gather(source),
                        &[&[arguments[0], indices], &mask[..]].concat(),
                        ty,
                    );
                    write(builder, arguments[2], position, gathered);
                    if has(&target, Memory::Scatter(destination), &[ty, Type::I64, index], None) {
                        builder.statement(
                            Memory::Scatter(destination),
                            &[&[old, arguments[1], indices], &mask[..]].concat(),
                        );
                    }
                });
            });
            let call = |_| {
                let indices: Vec<u64> = (0..3 * lanes).map(|_| index.scalar.wrap(rng.i128(-4..5))).collect();
                [&random_arguments(&mut rng, &function)[..3], &[Argument::from_lanes(index.scalar, indices)]]
                    .concat()
            };
            if is_native {
                check(&function, &target, &[(); 3].map(call));
            }
        }
    }
}

#[test]
fn arguments_overflow_onto_the_stack_whatever_the_frame() {
    let mut rng = Rng::with_seed(3);
    let scalars: Vec<Scalar> = (0..40)
        .map(|position| if position % 3 == 0 { Scalar::F64 } else { Scalar::ALL[position % 11] })
        .collect();
    for (target, stack_bytes) in
        targets().iter().flat_map(|target| [0, 64, 70_000].map(|bytes| (target, bytes)))
    {
        let parameters =
            scalars.iter().map(|&scalar| by_value(scalar)).chain([array(Scalar::F64, scalars.len())]);
        let function = kernel(parameters, |builder, arguments| {
            let (results, scratch) =
                (arguments[scalars.len()], builder.value(Memory::Stack(stack_bytes), &[], Type::I64));
            for (position, (&scalar, &argument)) in scalars.iter().zip(arguments).enumerate() {
                let signed = if scalar.is_float() { argument } else { builder.cast(argument, Scalar::I64) };
                let mut number = builder.cast(signed, Scalar::F64);
                if stack_bytes > 0 {
                    let place = builder.index(rng.i64(0..i64::from(stack_bytes) / 8));
                    write(builder, scratch, place, number);
                    number = read(builder, scratch, place, Scalar::F64.into());
                }
                let position = builder.index(position as i64);
                write(builder, results, position, number);
            }
        });
        check(&function, target, &[random_arguments(&mut rng, &function)]);
    }
}

#[test]
fn tables_and_stack_slots_are_aligned() {
    let mut rng = Rng::with_seed(4);
    let table: Vec<u8> = (0..100).map(|_| lane(&mut rng, Scalar::U8) as u8).collect();
    let function = kernel([array(Scalar::I64, 3), array(Scalar::U8, 101)], |builder, arguments| {
        let kinds = [Memory::Stack(3), Memory::Stack(100), Memory::Table(table.into())];
        let addresses = kinds.map(|kind| builder.value(kind, &[], Type::I64));
        for (position, address) in (0..).zip(addresses) {
            let (position, low_bits) = (builder.index(position), builder.arith_with(Arith::And, address, 63));
            write(builder, arguments[0], position, low_bits);
        }
        let copy = |builder: &mut _, from, to| {
            let byte = read(builder, addresses[2], from, Scalar::U8.into());
            write(builder, arguments[1], to, byte);
        };
        repeat(builder, 100, 1, |builder, index| copy(builder, index, index));
        let [from, to] = [99, 100].map(|index| builder.index(index));
        copy(builder, from, to);
    });
    targets().iter().for_each(|target| check(&function, target, &[random_arguments(&mut rng, &function)]));
}

#[test]
fn a_loop_that_counts_down_runs_as_often_as_its_index_would() {
    for (target, step) in targets().iter().flat_map(|target| [1, 3, 5000, 1 << 61].map(|step| (target, step)))
    {
        let function = kernel(
            [by_value(Scalar::I64), by_value(Scalar::I64), array(Scalar::I64, 1)],
            |builder, arguments| {
                let (bounds, zero) = ([arguments[0], arguments[1], builder.index(step)], builder.index(0));
                let trips = builder.for_loop(bounds, &[zero], |builder, _, trips| {
                    vec![builder.arith_with(Arith::Add, trips[0], 1)]
                });
                write(builder, arguments[2], zero, trips[0]);
            },
        );
        let widest = if step == 1 << 61 { i64::MIN } else { -step };
        let ranges = [(0, 0), (5, -5), (-4, 2), (0, step), (1, 2 * step + 2), (widest, 2 * step)];
        let call = |(start, end): (i64, i64)| {
            vec![Argument::scalar(start), Argument::scalar(end), Argument::array(&[7_i64])]
        };
        check(&function, target, &ranges.map(call));
    }
}
