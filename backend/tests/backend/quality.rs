//! What the code for typical loops must not waste.

use nc_dialects::{Arith, Builder, Function, Scalar, Target, Type, Value};

use crate::harness::{array, by_value, check, kernel, random_arguments, read, stages, write};

/// The mnemonics of the whole kernel, and those of its one loop.
fn mnemonics(function: &Function, target: &Target) -> (Vec<String>, Vec<String>) {
    let [.., allocated] = stages(function, target);
    let text = nc_backend::assembly(&[allocated]).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    let of = |lines: &[&str]| {
        let words = lines.iter().filter_map(|line| line.strip_prefix("    ")?.split(' ').next());
        words.filter(|word| !word.starts_with('.')).map(String::from).collect()
    };
    let back_edge = |end: usize| {
        let label = format!("{}:", lines[end].strip_prefix("    j")?.split(' ').nth(1)?);
        Some(lines[..end].iter().position(|&line| line == label)?..=end)
    };
    (of(&lines), (0..lines.len()).find_map(back_edge).map_or(Vec::new(), |body| of(&lines[body])))
}

/// A loop over vectors of `f32`, which stores what it carries at the end.
fn vector_loop(
    name: &str,
    carried: usize,
    body: impl FnOnce(&mut Builder, &[Value], Value, &[Value], Type) -> Vec<Value>,
) -> (Vec<String>, Vec<String>) {
    let target = nc_backend::target(name).unwrap();
    let ty = Scalar::F32.by(target.lanes(4));
    let function = kernel(
        [array(Scalar::F32, 1), array(Scalar::F32, 1), array(Scalar::F32, 1), by_value(Scalar::I64)],
        |builder, arguments| {
            let (bounds, zero) =
                ([builder.index(0), arguments[3], builder.index(ty.lanes.into())], builder.float(ty, 0.0));
            let results = builder.for_loop(bounds, &vec![zero; carried], |builder, index, carried| {
                body(builder, arguments, index, carried, ty)
            });
            for (position, result) in (0..).zip(results) {
                let position = builder.index(position * 16);
                write(builder, arguments[2], position, result);
            }
        },
    );
    mnemonics(&function, &target)
}

fn read_at(builder: &mut Builder, pointer: Value, index: Value, offset: usize, ty: Type) -> Value {
    let index = builder.arith_with(Arith::Add, index, offset as i64);
    read(builder, pointer, index, ty)
}

#[test]
fn a_dot_product_needs_no_moves_and_no_frame() {
    for name in ["avx2", "avx512"] {
        let (whole, inner) = vector_loop(name, 2, |builder, arrays, index, sums, ty| {
            let term = |(position, &sum)| {
                let [x, y] = [0, 1].map(|array| read_at(builder, arrays[array], index, 16 * position, ty));
                let negated = builder.arith(Arith::Neg, &[x]);
                builder.arith(Arith::Fma, &[negated, y, sum])
            };
            sums.iter().enumerate().map(term).collect()
        });
        assert_eq!(inner, ["vmovups", "vfnmadd231ps", "vmovups", "vfnmadd231ps", "add", "cmp", "jl"]);
        assert!(
            !whole.iter().any(|mnemonic| ["push", "sub", "vmovaps", "jmp"].contains(&mnemonic.as_str())),
            "{whole:?}"
        );
        assert_eq!(whole[whole.len() - 2..], ["vzeroupper", "ret"]);
    }
}

#[test]
fn sse_overwrites_the_accumulator_and_never_folds_an_unaligned_load() {
    let (_, inner) = vector_loop("sse2", 1, |builder, arrays, index, sums, ty| {
        let x = read(builder, arrays[0], index, ty);
        vec![builder.arith(Arith::Add, &[x, sums[0]])]
    });
    assert_eq!(inner, ["movups", "addps", "add", "cmp", "jl"]);
}

#[test]
fn a_select_becomes_a_minimum_or_a_write_mask() {
    let select = |name, if_true: fn(&mut Builder, Value, Value) -> Value| {
        let (_, inner) = vector_loop(name, 1, |builder, arrays, index, carried, ty| {
            let x = read(builder, arrays[0], index, ty);
            let (is_less, if_true) =
                (builder.arith(Arith::Lt, &[x, carried[0]]), if_true(builder, x, carried[0]));
            vec![builder.select(is_less, if_true, carried[0])]
        });
        inner
    };
    assert_eq!(select("avx512", |_, x, _| x), ["vmovups", "vminps", "add", "cmp", "jl"]);
    let sum = select("avx512", |builder, x, sum| builder.arith(Arith::Add, &[sum, x]));
    assert_eq!(sum, ["vmovups", "vcmpltps", "vaddps", "add", "cmp", "jl"]);
}

#[test]
fn weights_that_find_no_register_are_memory_operands() {
    let (_, inner) = vector_loop("avx2", 0, |builder, arrays, index, _, ty| {
        let mut value = read(builder, arrays[0], index, ty);
        let x = value;
        for power in 0..25 {
            let weight = builder.float(ty, f64::from(power) + 0.5);
            value = builder.arith(Arith::Fma, &[value, x, weight]);
        }
        write(builder, arrays[1], index, value);
        Vec::new()
    });
    assert!(inner.len() <= 25 + 6, "{inner:?}");
}

#[test]
fn breadth_first_code_is_reordered_to_fit_the_registers() {
    let (whole, _) = vector_loop("avx2", 0, |builder, arrays, index, _, ty| {
        let mut values: Vec<Value> =
            (0..40).map(|piece| read_at(builder, arrays[0], index, 8 * piece, ty)).collect();
        for op in [Arith::Mul, Arith::Add] {
            values.iter_mut().for_each(|value| *value = builder.arith(op, &[*value, *value]));
        }
        for (piece, value) in (0..).zip(values) {
            let index = builder.arith_with(Arith::Add, index, 8 * piece);
            write(builder, arrays[0], index, value);
        }
        Vec::new()
    });
    assert_eq!(whole.iter().filter(|mnemonic| mnemonic.starts_with("vmov")).count(), 80);
}

#[test]
fn an_evicted_invariant_is_fetched_once_for_neighbouring_uses() {
    let (_, inner) = vector_loop("avx2", 4, |builder, arrays, index, sums, ty| {
        let mut sums = sums.to_vec();
        for tap in 0..25 {
            // The builder hoists this, since it does not depend on the index.
            let shifted = builder.arith_with(Arith::Add, arrays[3], tap as i64);
            let weight = builder.cast(shifted, Scalar::F32);
            let weight = builder.splat(weight, ty.lanes);
            for (piece, sum) in sums.iter_mut().enumerate() {
                let x = read_at(builder, arrays[0], index, tap + 8 * piece, ty);
                *sum = builder.arith(Arith::Fma, &[x, weight, *sum]);
            }
        }
        sums
    });
    assert!(inner.len() <= 4 * 25 + 16 + 3, "{inner:?}");
}

#[test]
fn a_spilt_scalar_is_not_moved_as_a_whole_vector() {
    let target = nc_backend::target("avx512").unwrap();
    let function = kernel([array(Scalar::F32, 64)], |builder, arguments| {
        let [first, wide] = [0, 16].map(|position| builder.index(position));
        let vector = read(builder, arguments[0], wide, Scalar::F32.by(16));
        write(builder, arguments[0], first, vector);
        let starts: Vec<Value> =
            (0..40).map(|offset| read_at(builder, arguments[0], first, offset, Scalar::F32.into())).collect();
        let bounds = [0, 3, 1].map(|bound| builder.index(bound));
        let ends = builder.for_loop(bounds, &starts, |builder, _, carried| {
            (0..40).map(|k| builder.arith(Arith::Add, &[carried[k], carried[(k + 7) % 40]])).collect()
        });
        for (position, end) in (0..).zip(ends) {
            let position = builder.index(position);
            write(builder, arguments[0], position, end);
        }
    });
    let [.., allocated] = stages(&function, &target);
    let text = nc_backend::assembly(&[allocated]).unwrap();
    assert!(text.contains("[rsp") && !text.contains("and rsp"), "{text}");
    assert_eq!(text.matches("zmm").count(), 2, "{text}");
    check(&function, &target, &[random_arguments(&mut fastrand::Rng::with_seed(1), &function)]);
}
