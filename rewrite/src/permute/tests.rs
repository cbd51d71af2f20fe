use fastrand::Rng;
use nc_dialects::Arith::{Add, Div, Fma, Lt, Max, Mul, Neg, Sub, Xor};
use nc_dialects::{
    ANY_LANE, Access, Builder, Dialect, FpModel, Function, Kind, Memory, Scalar, Space, Type, Value, Vector,
};

use super::{indices, is_run, permutes};
use crate::egraph::testing::{
    assert_equal_unrounded, assert_same, count, element, hot_ops, kernel, load, repeat, small, store,
    store_all, target, targets,
};
use crate::{dce, fuse, reassociate, split, vectorise};

fn read(b: &mut Builder, array: Value, ty: Type, first: u32) -> Value {
    let access = Access { space: Space::SHARED, offset: (first * ty.scalar.bytes()) as i32 };
    b.value(Memory::Read(access), &[array], ty)
}

fn write(b: &mut Builder, value: Value, array: Value, first: u32) {
    let access = Access { space: Space::SHARED, offset: (first * b.ty(value).scalar.bytes()) as i32 };
    b.statement(Memory::Write(access), &[value, array]);
}

/// The indices of each permute in the main loop.
fn shuffles(function: &Function) -> Vec<Vec<u32>> {
    let indices = |kind: &Kind| {
        if let Kind::Vector(Vector::Permute(indices)) = kind { Some(indices.to_vec()) } else { None }
    };
    hot_ops(function).into_iter().filter_map(|data| indices(&data.kind)).collect()
}

/// `y = body(w, x)` on vectors of 16 lanes, optimised and checked.
fn optimised(body: impl FnOnce(&mut Builder, [Value; 2]) -> Value) -> Function {
    let before = kernel(Dialect::Vector, Scalar::F32, FpModel::CONSISTENT, |b, [w, x, y]| {
        let inputs = [w, x].map(|array| read(b, array, Scalar::F32.by(16), 0));
        let result = body(b, inputs);
        write(b, result, y, 0);
    });
    let after = permutes(&before, &target("avx512"));
    assert_same(&before, &after, &mut Rng::with_seed(1));
    after
}

fn reverse(b: &mut Builder, vector: Value) -> Value {
    b.permute(&[vector], (0..16).rev())
}

#[test]
fn permutes_compose_and_cancel() {
    let rejoined = optimised(|b, inputs| {
        let zipped = b.permute(&inputs, (0..32).map(|lane| lane % 2 * 16 + lane / 2));
        b.permute(&[zipped], (0..16).map(|lane| 2 * lane + 1))
    });
    assert_eq!(shuffles(&rejoined).len(), 0, "{rejoined}");
    let rotated =
        optimised(|b, [x, _]| (0..1001).fold(x, |x, _| b.permute(&[x], (1..17).map(|lane| lane % 16))));
    assert_eq!(shuffles(&rotated), [(9..25).map(|lane| lane % 16).collect::<Vec<u32>>()]);
    let lane = optimised(|b, [x, _]| {
        let reversed = reverse(b, x);
        b.extract(reversed, 15)
    });
    assert_eq!((shuffles(&lane).len(), count(&lane, Vector::Extract(0))), (0, 1), "{lane}");
}

#[test]
fn permutes_pass_ops_in_both_directions() {
    let merged = optimised(|b, inputs| {
        let reversed = inputs.map(|input| reverse(b, input));
        b.arith(Max, &reversed)
    });
    assert_eq!(shuffles(&merged).len(), 1, "{merged}");
    let cancelled = optimised(|b, [x, _]| {
        let reversed = reverse(b, x);
        let weights =
            b.lanes(Scalar::F32, (0..16).map(|lane| Scalar::F32.round(lane.into())).collect::<Vec<u64>>());
        let product = b.arith(Mul, &[reversed, weights]);
        reverse(b, product)
    });
    assert_eq!(shuffles(&cancelled).len(), 0, "{cancelled}");
}

#[test]
fn products_are_taken_before_their_lanes_are_parted() {
    let after = optimised(|b, inputs| {
        let products = [0, 1].map(|first| {
            let halves = inputs.map(|input| b.permute(&[input], (first..16).step_by(2)));
            b.arith(Mul, &halves)
        });
        b.arith(Add, &products)
    });
    assert_eq!((shuffles(&after).len(), count(&after, Mul)), (2, 1), "{after}");
}

#[test]
fn a_conjugate_is_one_exclusive_or() {
    let after = optimised(|b, [x, _]| {
        let [re, im] = [0, 1].map(|first| b.permute(&[x], (first..16).step_by(2)));
        let negated = b.arith(Neg, &[im]);
        b.permute(&[re, negated], (0..16).map(|lane| lane % 2 * 8 + lane / 2))
    });
    assert_eq!((shuffles(&after).len(), count(&after, Xor)), (0, 1), "{after}");
}

/// Runs the passes from `reassociate` to `fuse` for each model and target, and checks the values.
fn lower(body: impl Fn(&mut Builder, [Value; 3]), check: impl Fn(&Function, FpModel)) {
    for (target, model) in
        targets().flat_map(|target| [FpModel::CONSISTENT, FpModel::FAST].map(|model| (target.clone(), model)))
    {
        let before = kernel(Dialect::Numeric, Scalar::F32, model, &body);
        let after = permutes(&dce(&vectorise(&reassociate(&before, &target), &target).unwrap()), &target);
        let compare = if model == FpModel::FAST { assert_equal_unrounded } else { assert_same };
        compare(&before, &fuse(&after, &target), &mut Rng::with_seed(3));
        check(&after, model);
    }
}

fn complex_product(b: &mut Builder, [ar, ai]: [Value; 2], [br, bi]: [Value; 2]) -> [Value; 2] {
    [(Sub, [[ar, br], [ai, bi]]), (Add, [[ar, bi], [ai, br]])].map(|(op, factors)| {
        let products = factors.map(|factors| b.arith(Mul, &factors));
        b.arith(op, &products)
    })
}

#[test]
fn a_complex_multiple_stays_interleaved() {
    for scale_first in [true, false] {
        let body = |b: &mut Builder, [w, x, y]: [Value; 3]| {
            let a = [0, 1].map(|part| element(b, w, part));
            repeat(b, 203, &[], |b, i, _| {
                let [xs, ys] = [x, y].map(|array| [0, 1].map(|part| load(b, array, i, 2, part)));
                let product = if scale_first { complex_product(b, a, xs) } else { complex_product(b, xs, a) };
                let sums = [0, 1].map(|part| b.arith(Add, &[ys[part], product[part]]));
                (0..2).for_each(|part| store(b, sums[part], y, i, 2, part as i64));
                Vec::new()
            });
        };
        lower(body, |after, model| {
            let [swap] = &shuffles(after)[..] else { panic!("{after}") };
            assert!(swap.iter().zip(0..).all(|(&index, lane)| index == lane ^ 1), "{after}");
            assert_eq!([Mul, Add, Sub].map(|op| count(after, op)), [2, 2, 0], "{after}");
            assert_eq!(count(&fuse(after, &target("avx2")), Fma), if model == FpModel::FAST { 2 } else { 0 });
        });
    }
}

#[test]
fn a_complex_inner_product_accumulates_interleaved() {
    let body = |b: &mut Builder, [w, x, y]: [Value; 3]| {
        let initial = [0, 1].map(|part| element(b, y, part));
        let totals = repeat(b, 251, &initial, |b, i, totals| {
            let [ws, xs] = [w, x].map(|array| [0, 1].map(|part| load(b, array, i, 2, part)));
            let product = complex_product(b, ws, xs);
            (0..2).map(|part| b.arith(Add, &[totals[part], product[part]])).collect()
        });
        store_all(b, &totals, y);
    };
    lower(body, |after, model| {
        let moves = |indices: &&Vec<u32>| indices.windows(2).any(|pair| pair[1] != pair[0] + 1);
        let is_swap = |indices: &Vec<u32>| {
            indices.iter().zip(0..).all(|(&index, lane)| index == (indices[1] + lane) ^ 1)
        };
        let moving: Vec<Vec<u32>> = shuffles(after).iter().filter(moves).cloned().collect();
        assert!(moving.iter().all(is_swap), "{after}");
        let unfused = count(&fuse(after, &target("avx2")), Mul);
        assert_eq!(unfused, if model == FpModel::FAST { 0 } else { 4 }, "{after}");
        assert_eq!(moving.len(), if model == FpModel::FAST { 2 } else { 0 }, "{after}");
    });
}

#[test]
fn a_matrix_on_pixels_permutes_its_weights() {
    let body = |b: &mut Builder, [w, x, y]: [Value; 3]| {
        let weights = [0, 3, 6].map(|row| [0, 1, 2].map(|column| element(b, w, row + column)));
        repeat(b, 167, &[], |b, i, _| {
            let pixel = [0, 1, 2].map(|channel| load(b, x, i, 3, channel));
            for (row, channel) in weights.iter().zip(0..) {
                let [red, green, blue] = [0, 1, 2].map(|k| b.arith(Mul, &[row[k], pixel[k]]));
                let outer = b.arith(Add, &[red, blue]);
                let total = b.arith(Add, &[outer, green]);
                store(b, total, y, i, 3, channel);
            }
            Vec::new()
        });
    };
    lower(body, |after, model| {
        assert_eq!(shuffles(after).len(), if model == FpModel::FAST { 2 } else { 3 }, "{after}");
        assert_eq!(count(after, Mul), 3, "{after}");
    });
}

#[test]
fn random_reductions_over_interleaved_data_keep_their_values() {
    for (seed, target) in (0..60).zip(targets().collect::<Vec<_>>().iter().cycle()) {
        let mut rng = Rng::with_seed(seed);
        let (scalar, stride) = (*rng.choice(&[Scalar::F32, Scalar::I32]).unwrap(), rng.i64(2..=4));
        let before = kernel(Dialect::Numeric, scalar, FpModel::FAST, |b, [w, x, y]| {
            let initial = element(b, y, 0);
            let totals = repeat(b, rng.i64(64..128), &[initial], |b, i, carried| {
                let add_term = |total, offset| {
                    let factors = [load(b, w, i, stride, offset), load(b, x, i, stride, rng.i64(0..stride))];
                    let term = if rng.bool() { b.arith(Mul, &factors) } else { factors[0] };
                    b.arith(if rng.bool() { Add } else { Sub }, &[total, term])
                };
                vec![(0..stride).fold(carried[0], add_term)]
            });
            store_all(b, &totals, y);
        });
        assert_equal_unrounded(
            &before,
            &permutes(&dce(&vectorise(&before, target).unwrap()), target),
            &mut rng,
        );
    }
}

/// One of a few regular patterns, so that permutes often match or cancel, or else any lanes.
fn random_indices(lanes: u32, available: u32, rng: &mut Rng) -> Vec<u32> {
    let (pattern, sources) = (rng.u32(0..6), available.div_ceil(lanes));
    let index = |lane: u32| match pattern {
        0 => lanes - 1 - lane,
        1 => lane ^ 1,
        2 | 3 => lane * sources + pattern % 2,
        _ => rng.u32(0..available),
    };
    (0..lanes).map(index).map(|index| index % available).collect()
}

/// Like expressions for each member, with stray commutations, signs and operands.
fn random_members(b: &mut Builder, pool: &[Value], members: usize, depth: u32, rng: &mut Rng) -> Vec<Value> {
    let scalar = b.ty(pool[0]).scalar;
    if depth == 0 || rng.u32(0..6) == 0 {
        return (0..members).map(|_| *rng.choice(pool).unwrap()).collect();
    }
    let [left, right] = [(); 2].map(|()| random_members(b, pool, members, depth - 1, rng));
    let shape = rng.u32(0..9);
    let member = |(&left, &right): (&Value, &Value)| {
        let operands = if rng.u32(0..4) == 0 { [right, left] } else { [left, right] };
        match shape {
            0..3 => b.arith(if rng.bool() { Add } else { Sub }, &operands),
            3 if rng.bool() => b.arith(Neg, &[left]),
            3 => left,
            4 => {
                let is_less = b.arith(Lt, &operands);
                b.select(is_less, left, right)
            }
            5 => {
                let narrow =
                    if scalar.is_float() { b.cast(left, Scalar::I16) } else { b.bitcast(left, Scalar::U8) };
                let larger = b.arith_with(Max, narrow, 2);
                if scalar.is_float() { b.cast(larger, scalar) } else { b.bitcast(larger, scalar) }
            }
            6 if scalar.is_float() && !b.model.may_reorder() => b.arith(Div, &operands),
            _ => b.arith(Mul, &operands),
        }
    };
    left.iter().zip(&right).map(member).collect()
}

fn random_program(scalar: Scalar, model: FpModel, rng: &mut Rng) -> Function {
    let (members, lanes) = (rng.u32(1..=4), *rng.choice(&[2, 3, 4, 8, 16]).unwrap());
    kernel(Dialect::Vector, scalar, model, |b, [w, x, y]| {
        let mut pool = vec![b.lanes(scalar, (0..lanes).map(|_| small(scalar, rng)).collect::<Vec<u64>>())];
        for position in 0..2 {
            let invariant = read(b, w, scalar.into(), position);
            pool.push(b.splat(invariant, lanes));
        }
        repeat(b, 2, &[], |b, _, _| {
            for (array, first) in [(x, 0), (y, 64)] {
                let wide = read(b, array, scalar.by(members * lanes), 0);
                pool.extend(
                    (0..members)
                        .map(|member| b.permute(&[wide], (0..lanes).map(|lane| lane * members + member))),
                );
                let sources = [wide, *rng.choice(&pool).unwrap()];
                pool.push(
                    b.permute(&sources[..rng.usize(1..=2)], random_indices(lanes, members * lanes, rng)),
                );
                let results = random_members(
                    b,
                    &pool,
                    members as usize,
                    if model == FpModel::FAST { 2 } else { 3 },
                    rng,
                );
                let mut indices: Vec<u32> =
                    (0..members * lanes).map(|lane| lane % members * lanes + lane / members).collect();
                let has_gap = rng.u32(0..4) == 0;
                if has_gap {
                    indices[0] = ANY_LANE;
                }
                let mut joined = b.permute(&results, indices);
                if has_gap {
                    let written = b.lanes(
                        Scalar::Bool,
                        (0..members * lanes).map(|lane| lane.min(1).into()).collect::<Vec<u64>>(),
                    );
                    joined = b.select(written, joined, wide);
                }
                write(b, joined, y, first + 128);
                pool.push(b.permute(&[joined], random_indices(lanes, members * lanes, rng)));
                let lane = b.extract(joined, rng.u32(0..members * lanes));
                if rng.u32(0..4) == 0 {
                    write(b, lane, y, first + 300);
                }
            }
            Vec::new()
        });
    })
}

#[test]
fn random_programs_keep_their_values() {
    let (mut changed, targets) = (0, targets().collect::<Vec<_>>());
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let target = &targets[seed as usize % targets.len()];
        let (scalar, model) = match rng.u32(0..4) {
            0 => (Scalar::F64, FpModel::FAST),
            1 => (Scalar::I32, FpModel::CONSISTENT),
            _ => (Scalar::F32, FpModel::CONSISTENT),
        };
        let before = random_program(scalar, model, &mut rng);
        let after = permutes(&before, target);
        let compare = if model == FpModel::FAST { assert_equal_unrounded } else { assert_same };
        compare(&before, &after, &mut rng);
        changed += usize::from(before.to_string() != after.to_string());
    }
    assert!(changed > 200, "only {changed} programs were improved");
}

#[test]
fn a_lane_that_one_use_leaves_unspecified_is_kept_for_the_others() {
    for (name, op) in [("sse2", Add), ("neon", Add), ("sse2", Mul), ("avx512", Max)] {
        let before = kernel(Dialect::Vector, Scalar::F32, FpModel::CONSISTENT, |b, [w, x, y]| {
            let mixed = [0, 1].map(|position| {
                let (pair, lone) =
                    (read(b, x, Scalar::F32.by(2), 2 * position), read(b, w, Scalar::F32.into(), position));
                let repeated = b.splat(lone, 2);
                b.permute(&[pair, repeated], [1, 3])
            });
            let both = b.arith(op, &mixed);
            let second = b.permute(&[both], [1, ANY_LANE]);
            let other = read(b, y, Scalar::F32.by(2), 8);
            let difference = b.arith(Sub, &[other, second]);
            let result = b.permute(&[both, difference], [0, 2]);
            write(b, result, y, 0);
        });
        let after = permutes(&before, &target(name));
        (0..8).for_each(|seed| assert_same(&before, &after, &mut Rng::with_seed(seed)));
    }
}

/// Short vectors, splats and constants, mixed by permutes with gaps. Only lanes that are specified get written.
fn random_program_with_gaps(scalar: Scalar, rng: &mut Rng) -> Function {
    let lanes = rng.u32(2..=4);
    kernel(Dialect::Vector, scalar, FpModel::CONSISTENT, |b, [w, x, y]| {
        let mut pool = vec![b.lanes(scalar, (0..lanes).map(|_| small(scalar, rng)).collect::<Vec<u64>>())];
        for position in 0..2 {
            let lone = read(b, w, scalar.into(), position);
            pool.extend([b.splat(lone, lanes), read(b, x, scalar.by(lanes), position * lanes)]);
        }
        let mut pool: Vec<_> = pool.into_iter().map(|vector| (vector, vec![true; lanes as usize])).collect();
        for position in 0..8 {
            let pattern: Vec<u32> = (0..lanes)
                .map(|_| if rng.u32(0..5) == 0 { ANY_LANE } else { rng.u32(0..2 * lanes) })
                .collect();
            let is_permuted = [rng.u32(0..4) > 0, rng.u32(0..4) > 0];
            let [(first, here), (second, there)] = is_permuted.map(|is_permuted| {
                let [first, second] = [0; 2].map(|_| rng.choice(&pool).unwrap().clone());
                let specified = [&first.1[..], &second.1].concat();
                let specified = pattern.iter().map(|&index| specified.get(index as usize) == Some(&true));
                if is_permuted {
                    (b.permute(&[first.0, second.0], pattern.clone()), specified.collect())
                } else {
                    first
                }
            });
            let result = b.arith(*rng.choice(&[Add, Sub, Mul, Max]).unwrap(), &[first, second]);
            let specified: Vec<bool> = here.iter().zip(there).map(|(here, there)| here & there).collect();
            let kept: Vec<u32> = (0..lanes).filter(|&lane| specified[lane as usize]).collect();
            if kept.len() > 1 {
                let kept = b.permute(&[result], kept);
                write(b, kept, y, position * lanes);
            } else if let [lane] = kept[..] {
                let kept = b.extract(result, lane);
                write(b, kept, y, position * lanes);
            }
            pool.push((result, specified));
        }
    })
}

#[test]
fn random_programs_with_gaps_keep_their_specified_lanes() {
    let targets: Vec<_> = targets().collect();
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let before =
            random_program_with_gaps(if seed % 2 == 0 { Scalar::F32 } else { Scalar::I32 }, &mut rng);
        assert_same(&before, &permutes(&before, &targets[seed as usize % targets.len()]), &mut rng);
    }
}

/// Lanes `first..first + 8` of a vector, in a fixed scrambled order.
fn scrambled_half(b: &mut Builder, vector: Value, first: u32) -> Value {
    b.permute(&[vector], [3, 0, 6, 1, 7, 4, 2, 5].map(|lane| first + lane))
}

/// The permutes that are not mere slices.
fn reorderings(function: &Function) -> usize {
    shuffles(function).iter().filter(|indices| !is_run(indices)).count()
}

#[test]
fn a_permute_passes_through_uses_of_its_parts() {
    let after = optimised(|b, [x, _]| {
        let halves = [0, 8].map(|first| scrambled_half(b, x, first));
        b.arith(Sub, &halves)
    });
    assert_eq!(reorderings(&after), 1, "{after}");
}

#[test]
fn a_permute_passes_a_constant_to_meet_another() {
    let after = optimised(|b, inputs| {
        let weights =
            b.lanes(Scalar::F32, (0..16).map(|lane| Scalar::F32.round(lane.into())).collect::<Vec<u64>>());
        let [first, second] = inputs.map(|input| reverse(b, input));
        let product = b.arith(Mul, &[first, weights]);
        b.arith(Sub, &[product, second])
    });
    assert_eq!(reorderings(&after), 1, "{after}");
}

#[test]
fn each_lane_of_a_commutative_op_takes_its_operands_in_either_order() {
    for (op, left) in [(Add, 0), (Max, 0), (Sub, 2)] {
        let after = optimised(|b, inputs| {
            let mixed =
                [0, 1].map(|odd| b.permute(&inputs, (0..16).map(|lane| lane + (lane + odd) % 2 * 16)));
            b.arith(op, &mixed)
        });
        assert_eq!(reorderings(&after), left, "{after}");
    }
}

#[test]
fn a_reduction_drops_a_permute_if_its_order_cannot_show() {
    for (op, is_dropped) in [(Max, true), (Add, false)] {
        let after = optimised(|b, [x, _]| {
            let scrambled = b.permute(&[x], (0..16).map(|lane| (lane * lane + lane) / 2 % 16));
            [8, 4, 2, 1].into_iter().fold(scrambled, |partials, half| {
                let halves = [0, half].map(|first| b.slice(partials, first, half));
                b.arith(op, &halves)
            })
        });
        assert_eq!(reorderings(&after) == 0, is_dropped, "{after}");
    }
}

#[test]
fn a_permute_of_whole_registers_only_renames_them() {
    let after = optimised(|b, [x, _]| {
        let renamed = b.permute(&[x], (0..16).map(|lane| (3 - lane / 4) * 4 + lane % 4));
        b.arith(Sub, &[x, renamed])
    });
    let in_registers = dce(&split(&after, &target("sse2")));
    assert_eq!((shuffles(&in_registers).len(), count(&in_registers, Sub)), (0, 4), "{in_registers}");
}

#[test]
fn a_network_of_shuffles_is_left_as_it_was_planned() {
    let stages = |count| {
        optimised(|b, [x, _]| {
            (0..count).fold(x, |x, _| {
                let reversed = reverse(b, x);
                b.arith(Mul, &[reversed, reversed])
            })
        })
    };
    assert!(reorderings(&stages(2)) < 2);
    assert_eq!(reorderings(&stages(20)), 20);
}

#[test]
fn fields_are_parted_within_blocks_and_mended_once() {
    for (scalar, stride) in [(Scalar::F32, 2), (Scalar::F64, 2), (Scalar::I16, 2), (Scalar::F32, 4)] {
        let before = kernel(Dialect::Numeric, scalar, FpModel::CONSISTENT, |b, [w, x, y]| {
            repeat(b, 128, &[], |b, i, _| {
                let fields =
                    [w, x].map(|array| [0, stride - 1].map(|field| load(b, array, i, stride, field)));
                let [product, _] = complex_product(b, fields[0], fields[1]);
                let larger = b.arith(Max, &[product, fields[0][1]]);
                let total = b.arith(Mul, &[larger, fields[1][0]]);
                store(b, total, y, i, 1, 0);
                Vec::new()
            });
        });
        let avx2 = target("avx2");
        let after = permutes(&dce(&vectorise(&before, &avx2).unwrap()), &avx2);
        assert_same(&before, &after, &mut Rng::with_seed(4));
        let written =
            hot_ops(&after).into_iter().find(|data| matches!(data.kind, Kind::Memory(Memory::Write(_))));
        let is_mended = after.producer(written.unwrap().operands[0]).and_then(indices).is_some();
        assert!(is_mended || (scalar, stride) != (Scalar::F32, 2), "{after}");
    }
}
