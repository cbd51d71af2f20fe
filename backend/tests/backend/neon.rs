//! What only AArch64 finds hard: numbers, offsets and distances that do not fit an instruction.

use fastrand::Rng;
use nc_dialects::{Argument, Arith, Builder, Function, Memory, Scalar, Target, Type, Value};

use crate::harness::{access, array, by_value, check, kernel, random_arguments, read, repeat, stages, write};

fn neon() -> Target {
    nc_backend::target("neon").unwrap()
}

fn listing(function: &Function) -> String {
    let [.., allocated] = stages(function, &neon());
    nc_backend::assembly(&[allocated]).unwrap()
}

/// Bits of the kinds that have an instruction of their own, and near misses of them.
fn pattern(rng: &mut Rng) -> u64 {
    let byte = u64::from(rng.u8(..)) << (8 * rng.u32(..8));
    let bits = match rng.u8(..6) {
        0 => byte,
        1 => byte | ((1 << (byte.max(1).ilog2() / 8 * 8)) - 1),
        2 => (u64::MAX >> rng.u32(..64)).rotate_left(rng.u32(..64)),
        3 => (0..4).fold(0, |bits, _| bits << 16 | [0, 0xffff, 0xff00, rng.u64(..1 << 16)][rng.usize(..4)]),
        4 => [Scalar::F32, Scalar::F64][rng.usize(..2)].round(f64::from(rng.i32(-70..70)) / 4.0),
        _ => rng.u64(..4100) << [0, 12][rng.usize(..2)],
    };
    [bits, bits, !bits, bits.wrapping_neg()][rng.usize(..4)]
}

#[test]
fn constants_keep_their_bits_in_registers_and_as_immediates() {
    const COUNT: u32 = 300;
    let mut rng = Rng::with_seed(1);
    let scalars = [Scalar::I8, Scalar::U16, Scalar::I32, Scalar::U32, Scalar::I64];
    for ty in scalars.into_iter().flat_map(|scalar| [1, 16 / scalar.bytes()].map(|lanes| scalar.by(lanes))) {
        let ops = [Arith::Add, Arith::Sub, Arith::And, Arith::Xor, Arith::Min];
        let ops = &ops[..if ty == Scalar::I64.by(2) { 4 } else { 5 }];
        let function = kernel([array(ty.scalar, (COUNT * ty.lanes) as usize)], |builder, arguments| {
            for position in 0..COUNT {
                let index = builder.index((position * ty.lanes).into());
                let operands = [
                    read(builder, arguments[0], index, ty),
                    builder.bits(ty, pattern(&mut rng) & ty.scalar.all_ones()),
                ];
                let result = builder.arith(ops[rng.usize(..ops.len())], &operands);
                write(builder, arguments[0], index, result);
            }
        });
        check(&function, &neon(), &[(); 3].map(|()| random_arguments(&mut rng, &function)));
    }
}

#[test]
fn any_offset_is_reached_from_a_pointer_and_in_a_table() {
    const TABLE_BYTES: i32 = 3 << 19;
    let mut rng = Rng::with_seed(2);
    let table: Vec<u8> = (0..TABLE_BYTES + 16).map(|_| rng.u8(..)).collect();
    let near = [0, 1, 8, 255, 257, 4095, 4096, 4104, 32_760, 32_768, 65_521, 70_000, TABLE_BYTES];
    let far = [-1, -256, -257, -4096, -70_001, 1 << 24, -(1 << 24) - 8, (1 << 29) + 3];
    let types = [
        Scalar::U8.by(1),
        Scalar::I16.by(1),
        Scalar::F32.by(1),
        Scalar::I64.by(1),
        Scalar::U8.by(2),
        Scalar::U8.by(16),
    ];
    for offset in near.into_iter().chain(far) {
        // The shift is an argument, so that it cannot cancel the offset before the kernel runs.
        let parameters = [array(Scalar::U8, 16), array(Scalar::U8, 32 * types.len()), by_value(Scalar::I64)];
        let function = kernel(parameters, |builder, arguments| {
            let table = builder.value(
                Memory::Table(table[..offset.clamp(0, TABLE_BYTES) as usize + 16].into()),
                &[],
                Type::I64,
            );
            let [from, to] =
                [0, 1].map(|position| builder.arith(Arith::Sub, &[arguments[position], arguments[2]]));
            for (ty, position) in types.into_iter().zip(0..) {
                let places = [(from, offset), (table, offset.clamp(0, TABLE_BYTES))];
                for ((address, source), half) in places.into_iter().zip([0, 16]) {
                    let value =
                        builder.value(Memory::Read(access(builder, address, source as u32)), &[address], ty);
                    let destination = access(builder, to, (offset + 32 * position + half) as u32);
                    builder.statement(Memory::Write(destination), &[value, to]);
                }
            }
        });
        let arguments =
            [&random_arguments(&mut rng, &function)[..2], &[Argument::scalar(i64::from(offset))]].concat();
        check(&function, &neon(), &[arguments]);
    }
}

/// An allocated kernel that skips so many bytes of code unless bit 0 of its argument is set, and that goes
/// back over them once if it is.
fn long_way(bytes: usize) -> Function {
    // Each of these is four instructions.
    let filler = "  mov =x2, 81985529216486895\n".repeat(bytes / 16);
    format!(
        "machine kernel @test(%k: i64) {{\n  target neon aarch64 allocated\n\
         ^0:\n  mov =x1, 0\n  tst x0, 1\n  & b.eq ^2, ^1\n\
         ^1:\n{filler}  add =x1, x1, 1\n  cmp x1, 2\n  & b.lt ^1, ^2\n\
         ^2:\n  mov =w0, w1\n  return with w0\n}}\n"
    )
    .parse()
    .unwrap()
}

#[test]
fn branches_reach_across_any_amount_of_code() {
    for (bytes, far_branches) in [(32_752, 0), (32_768, 1), (1 << 20, 2)] {
        let function = [long_way(bytes - 16 * usize::from(far_branches == 0))];
        assert_eq!(nc_backend::assembly(&function).unwrap().matches(".+8").count(), far_branches);
        let Some(loaded) = nc_testing::Loaded::new(&nc_backend::encode(&function).unwrap(), &neon()) else {
            return;
        };
        for (argument, status) in [(2_i64, 0), (3, 2)] {
            #[allow(unsafe_code)]
            // SAFETY: the kernel touches no memory.
            let outcome = unsafe {
                loaded.call(
                    &function[0].signature,
                    &[Argument::scalar(argument)],
                    nc_backend::Position::PageEnd,
                )
            };
            assert_eq!(outcome.unwrap().status.0, status);
        }
    }
}

/// Random reads and writes of neighbouring elements through two pointers, which may be the same.
fn jumble(rng: &mut Rng, builder: &mut Builder, pointers: &[Value], ty: Type) {
    let mut values = vec![builder.int(ty, 0)];
    for _ in 0..rng.usize(1..14) {
        let pointer = pointers[rng.usize(..pointers.len())];
        let place = access(builder, pointer, rng.u32(..4) * ty.bytes());
        if rng.bool() {
            values.push(builder.value(Memory::Read(place), &[pointer], ty));
        } else {
            let operands = [(); 2].map(|()| values[rng.usize(..values.len())]);
            let sum = builder.arith(Arith::Add, &operands);
            builder.statement(Memory::Write(place), &[sum, pointer]);
        }
    }
}

#[test]
fn pairs_and_steps_keep_the_order_of_accesses() {
    let (mut rng, mut text) = (Rng::with_seed(3), String::new());
    for ty in [Scalar::I32.by(1), Scalar::I64.by(1), Scalar::I32.by(2), Scalar::I32.by(4)].repeat(25) {
        let function = kernel([array(ty.scalar, 16 * ty.lanes as usize)], |builder, arguments| {
            let bounds = [0, 3, 1].map(|bound| builder.index(bound));
            let starts = [0, rng.i64(1..3)]
                .map(|start| builder.arith_with(Arith::Add, arguments[0], start * i64::from(ty.bytes())));
            builder.for_loop(bounds, &starts, |builder, _, pointers| {
                jumble(&mut rng, builder, pointers, ty);
                pointers
                    .iter()
                    .map(|&pointer| {
                        builder.arith_with(Arith::Add, pointer, rng.i64(1..4) * i64::from(ty.bytes()))
                    })
                    .collect()
            });
        });
        check(&function, &neon(), &[random_arguments(&mut rng, &function)]);
        text += &listing(&function);
    }
    assert!(["ldp", "stp", "], #"].iter().all(|wanted| text.matches(wanted).count() >= 5), "{text}");
}

#[test]
fn a_product_by_a_scalar_needs_no_broadcast_and_no_frame() {
    let ty = Scalar::F32.by(4);
    let function = kernel(
        [by_value(Scalar::F32), array(Scalar::F32, 64), array(Scalar::F32, 64)],
        |builder, arguments| {
            let factor = builder.splat(arguments[0], 4);
            repeat(builder, 64, 4, |builder, index| {
                let [x, y] = [1, 2].map(|position| read(builder, arguments[position], index, ty));
                let sum = builder.arith(Arith::Fma, &[factor, x, y]);
                write(builder, arguments[2], index, sum);
            });
        },
    );
    let text = listing(&function);
    assert!(text.contains("v0.s[0]") && !text.contains("dup") && !text.contains("sp"), "{text}");
    check(&function, &neon(), &[random_arguments(&mut Rng::with_seed(4), &function)]);
}

/// The C library seldom touches the upper halves of `v8` to `v15`, so running the kernel would show nothing.
#[test]
fn a_vector_outlives_a_call_on_the_stack() {
    let function = kernel([array(Scalar::F32, 4)], |builder, arguments| {
        let zero = builder.index(0);
        let value = read(builder, arguments[0], zero, Scalar::F32.by(4));
        builder.statement(Memory::Call("free"), &[zero]);
        write(builder, arguments[0], zero, value);
    });
    let text = listing(&function);
    let (before, after) = text.split_once("blr").unwrap();
    assert!(before.contains("str q") && after.contains("ldr q"), "{text}");
    check(&function, &neon(), &[random_arguments(&mut Rng::with_seed(5), &function)]);
}
