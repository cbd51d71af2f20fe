//! For tests that say, in a line, what a pass should make of a loop nest.

use fastrand::Rng;
use nc_dialects::{Function, Op, compare, verify};

/// The [`outline`] that `pass` makes of a [`kernel`], once the interpreter agrees with it.
pub fn outline_after(pass: impl Fn(&Function) -> Function, body: &str) -> String {
    let before: Function = kernel(body).parse().unwrap();
    let after = nc_rewrite::dce(&pass(&before));
    assert_eq!(verify(&after), Ok(()));
    let mut rng = Rng::with_seed(1);
    for n in [0, 1, 3] {
        let arguments = before.signature.arguments(&[n], |parameter| match parameter.lane_type() {
            float if float.is_float() => float.round(rng.f64() + 0.5),
            _ => rng.u64(0..4),
        });
        compare(&before, &after, &arguments.unwrap()).unwrap();
    }
    outline(&after)
}

/// A kernel on `x: [f32; n + 64, 64]` and `y: mut [f32; n + 64, 64]`, whose views are `%xs` and `%ys`.
/// `%cK` is the index K, and `%zero` the float.
fn kernel(body: &str) -> String {
    let constants: String = (0..=64).chain([1000]).map(|k| format!("%c{k} = const {k} : i64\n")).collect();
    format!(
        "numeric kernel @k(%n: size, %p: i64, %x: [f32; (%n + 64), 64], %y: mut [f32; (%n + 64), 64]) {{\n\
         {constants}%zero = const 0.0 : f32\n%rows = add %n, %c64 : i64\n\
         %limit = le %n, %c1000 : bool\ncheck<NC_ERR_ARGUMENT> %limit\n\
         %valid = le %c0, %n : bool\ncheck<NC_ERR_ARGUMENT> %valid\n\
         %xs = view<f32, @1> %x[%rows, %c64] strides[%c64, %c1] : i64\n\
         %ys = view<f32, @2> %y[%rows, %c64] strides[%c64, %c1] : i64\n\
         {body}\n%ok = const 0 : i32\nyield %ok\n}}"
    )
}

/// The names of the loops and the memory accesses, with brackets around the insides of each loop.
fn outline(function: &Function) -> String {
    fn region(function: &Function, ops: &[Op]) -> Vec<String> {
        let describe = |&op: &Op| {
            let (name, regions) = (function[op].kind.name(), &function[op].regions);
            let inside: Vec<String> =
                regions.iter().flat_map(|&inner| region(function, &function[inner].ops)).collect();
            let is_access = matches!(name, "load" | "store" | "alloc");
            if regions.is_empty() {
                is_access.then(|| name.into())
            } else {
                Some(format!("{name}({})", inside.join(" ")))
            }
        };
        ops.iter().filter_map(describe).collect()
    }
    region(function, &function[function.body].ops).join(" ")
}
