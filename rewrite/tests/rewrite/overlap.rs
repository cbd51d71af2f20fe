//! Random long loops in stages, against the interpreter at every short trip count.

use fastrand::Rng;
use nc_dialects::{
    Access, Arith, Builder, Dialect, Function, Memory, Scalar, Space, Type, Value, compare, verify,
};
use nc_rewrite::overlap;

const KERNELS: u64 = 60;
const LANES: u32 = 4;
const MOST_TRIPS: i64 = 10;

#[test]
fn stages_keep_the_meaning_of_random_loops() {
    let mut overlapped = 0;
    for seed in 0..KERNELS {
        let mut rng = Rng::with_seed(seed);
        let step = 1 << rng.u32(..2);
        let before = kernel(&mut rng, step);
        let target = nc_backend::target(["sse4", "avx2", "avx512", "neon"][seed as usize % 4]).unwrap();
        let after = overlap(&before, &target);
        assert_eq!(verify(&after), Ok(()), "seed {seed}\n{before}");
        if after.op_count() == before.op_count() {
            continue;
        }
        overlapped += 1;
        for n in 0..=MOST_TRIPS * step {
            let arguments = before.signature.arguments(&[n], |_| rng.u32(..).into()).unwrap();
            if let Err(difference) = compare(&before, &after, &arguments) {
                panic!("seed {seed}, n = {n}: {difference}\n{before}\n{after}");
            }
        }
    }
    assert!(overlapped > KERNELS / 3, "only {overlapped} loops were overlapped");
}

/// A chain of products with a few accesses along it. Those of `b` may meet other iterations' own.
fn kernel(rng: &mut Rng, step: i64) -> Function {
    let text = "vector kernel @k(%n: size, %a: [u32; 512], %b: mut [u32; 512], %c: mut [u32; 512]) {
        %0 = const 0 : i32
        yield %0
    }";
    let empty: Function = text.parse().unwrap();
    let mut builder = Builder::new(empty.signature, empty.span, Dialect::Vector);
    let (arguments, ty) = (builder.arguments(), Scalar::U32.by(LANES));
    let bounds = [builder.index(rng.i64(0..2)), arguments[0], builder.index(step)];
    let (initial, stride) = (builder.int(ty, 1), [16, 32, 64][rng.usize(..3)]);
    let total = builder.for_loop(bounds, &[initial], |builder, index, carried| {
        let row = builder.arith_with(Arith::Mul, index, stride);
        let place = |builder: &mut Builder, rng: &mut Rng, array: usize| {
            let access = Access { space: Space(array as u32), offset: 16 * rng.i32(0..3) };
            (access, builder.arith(Arith::Add, &[arguments[array], row]))
        };
        let read = |builder: &mut Builder, rng: &mut Rng| {
            let array = [1, 1, 2][rng.usize(..3)];
            let (access, address) = place(builder, rng, array);
            builder.value(Memory::Read(access), &[address], ty)
        };
        let mut values: Vec<Value> = vec![read(builder, rng)];
        for remaining in (0..rng.u32(16..32)).rev() {
            let latest = values[values.len() - 1];
            let other = match rng.u32(..8) {
                0 => read(builder, rng),
                1 if remaining < 4 => carried[0],
                _ => values[values.len().saturating_sub(rng.usize(1..6))],
            };
            let product = builder.arith_with(Arith::Mul, latest, rng.i64(3..1000) | 1);
            values.push(builder.arith([Arith::Add, Arith::Xor][remaining as usize % 2], &[product, other]));
            if remaining == 0 || rng.u32(..16) == 0 {
                let array = rng.usize(2..4);
                let (access, address) = place(builder, rng, array);
                builder.statement(Memory::Write(access), &[values[values.len() - 1], address]);
            }
        }
        vec![builder.arith(Arith::Add, &[carried[0], values[rng.usize(..values.len())]])]
    });
    builder.statement(Memory::Write(Access { space: Space(3), offset: 2032 }), &[total[0], arguments[3]]);
    let status = builder.int(Type::I32, 0);
    builder.finish(status)
}
