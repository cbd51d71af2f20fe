//! What the value-changing rewrites do to whole kernels, and what they must leave alone.

use std::path::Path;

use nc::{Options, Program, pipeline};
use nc_backend::Position;
use nc_dialects::{Argument, Arith, FpModel, Kind, Scalar, Target};
use nc_testing::targets;

use crate::compiled::Compiled;

fn program(kernel: &str, model: FpModel) -> Program {
    let source = format!("{FUNCTIONS}#[fp_model({model})] {kernel}");
    Program::from_source(Path::new("test.nc"), &source, &Options::default()).unwrap()
}

fn compile(kernel: &str, model: FpModel, target: &Target) -> Compiled {
    Compiled::new(program(kernel, model), target).unwrap()
}

const FUNCTIONS: &str = "
fn add(state: (f32, f32), x: f32) -> (f32, f32) {
    let (sum, error) = state;
    let term = x - error;
    let next = sum + term;
    (next, (next - sum) - term)
}
fn kahan(n: size, x: [f32; n]) -> f32 {
    let mut sum: f32 = 0;
    let mut error: f32 = 0;
    for i in 0..n { let term = x[i] - error; let next = sum + term; error = (next - sum) - term; sum = next; }
    sum
}
fn halves(a: f32) -> (f32, f32) { let scaled = a * 4097; let high = scaled - (scaled - a); (high, a - high) }
";

/// Runs `kernel(n, x, y)` as machine code alone, and returns `y`.
fn run(compiled: &Compiled, x: &[f32], results: usize) -> Vec<f32> {
    let lanes =
        |values: &[f32]| Argument::from_lanes(Scalar::F32, values.iter().map(|value| value.to_bits().into()));
    let arguments = [Argument::Scalar(x.len() as u64), lanes(x), lanes(&vec![0.0; results])];
    // SAFETY: these are the kernel's arguments, and each array is as long as it should be.
    let outcome =
        unsafe { compiled.loaded.call(&compiled.stages.first().signature, &arguments, Position::ALL[0]) };
    outcome.unwrap().arguments[2].values()
}

#[test]
fn compensated_arithmetic_is_exact_under_every_model() {
    const KERNEL: &str = "kernel k(n: size, x: [f32; n], y: out [f32; 6]) where n > 1 {
        let mut sum: f32 = 0;
        let mut error: f32 = 0;
        for i in 0..n { let next = sum + (x[i] - error); error = next - sum - (x[i] - error); sum = next; }
        let mut state: (f32, f32) = (0, 0);
        for i in 0..n { state = add(state, x[i]); }
        let (paired, _) = state;
        let (a, b) = (x[0] / 4096 + 1, x[1]);
        let total = a + b;
        let part = total - a;
        let (product, (high, low)) = (a * a, halves(a));
        y[..] = [sum, paired, kahan(n, x), (a - (total - part)) + (b - part), fma(a, a, -product),
                 high * high - product + high * low + low * high + low * low];
    }";
    let mut x = vec![1e-8; 1_000_001];
    x[0] = 1.0;
    let (sum, error) = (f32::from_bits(0x3f81_47ae), 0.5f32.powi(24));
    for (target, (model, _)) in
        targets().iter().flat_map(|target| FpModel::NAMED.map(|model| (target, model)))
    {
        let results = run(&compile(KERNEL, model, target), &x, 6);
        assert_eq!(results, [sum, sum, sum, 1e-8, error, error], "under {model} on {}", target.name);
    }
}

#[test]
fn refined_estimates_are_accurate_on_the_processor() {
    type Exact = fn(f64) -> f64;
    let forms: [(&str, Exact); 3] =
        [("1 / sqrt(x)", |x| 1.0 / x.sqrt()), ("sqrt(x)", f64::sqrt), ("3 / x", |x| 3.0 / x)];
    let mut x: Vec<f32> = (0..=u32::MAX).step_by(100_003).map(f32::from_bits).collect();
    x.extend(Scalar::F32.special_values().into_iter().map(|bits| f32::from_bits(bits as u32)));
    for (target, (text, exact)) in targets().iter().flat_map(|target| forms.map(|form| (target, form))) {
        let kernel = format!("kernel k(n: size, x: [f32; n], y: out [f32; n]) {{ y[..] = {text}; }}");
        for (&x, y) in x.iter().zip(run(&compile(&kernel, FpModel::FAST, target), &x, x.len())) {
            let right = exact(x.into()) as f32;
            let is_near = y.is_finite() == right.is_finite() && y.to_bits().abs_diff(right.to_bits()) <= 4;
            assert!(is_near || y.is_nan() && right.is_nan(), "{text} at {x:e} is {y:e} on {}", target.name);
        }
    }
}

/// The float ops of `y[i] = expression` once the algebra is done, and the remarks on it.
fn rewritten(expression: &str, model: FpModel) -> (Vec<Arith>, Vec<&'static str>) {
    let kernel = format!(
        "kernel k(n: size, a: [f32; n], b: [f32; n], k: [u8; n], y: out [f32; n]) {{
            for i in 0..n {{ let (x, w, small) = (a[i], b[i], k[i] as f32 + 1); y[i] = {expression}; }}
        }}"
    );
    let mut program = program(&kernel, model);
    let passes = pipeline::PASSES.split_inclusive(|pass| pass.name == "quotients").next().unwrap();
    let target = nc::target("sse2").unwrap();
    program.run_observed(passes, &target, |_, _, _| {}).unwrap();
    let function = &nc_rewrite::extremes(&program.module.kernels[0], &target);
    let on_floats = function.ops_in(&[function.body]).filter_map(|op| match function[op].kind {
        Kind::Arith(arith) if function.ty(function[op].results[0]).scalar.is_float() => Some(arith),
        _ => None,
    });
    (on_floats.collect(), function.remarks.iter().map(|remark| remark.rewrite).collect())
}

#[test]
fn each_rewrite_waits_for_its_model_or_its_proof() {
    use Arith::{Add, Cast, Div, Max, Mul, Pow, Select, Sub};
    let (consistent, precise, fast, finite) =
        (FpModel::CONSISTENT, FpModel::PRECISE, FpModel::FAST, FpModel::FAST_2);
    let cases: &[(&str, FpModel, &[Arith], usize)] = &[
        ("4.0 + 0.1 + x + w", precise, &[Add, Add], 0),
        ("4.0 + x + 0.1", precise, &[Add, Add], 0),
        ("4.0 + x + 0.1", fast, &[Add], 1),
        ("2.5 * x / 3", fast, &[Mul], 2),
        ("x / 3", precise, &[Div], 0),
        ("x / x + w * 0", fast, &[Div, Mul, Add], 0),
        ("x / x + w * 0", finite, &[], 2),
        ("x - x", fast, &[Sub], 0),
        ("x - x", finite, &[], 1),
        ("small / small + small * 0", consistent, &[], 0),
        ("abs(small) + 0", consistent, &[Cast, Add], 0),
        ("max(x, w)", fast, &[Max], 0),
        ("max(x, w)", finite, &[Select], 1),
        ("max(x, small)", consistent, &[Cast, Add, Select], 0),
        ("pow(x, 2)", precise, &[Pow], 0),
        ("pow(x, 2)", fast, &[Mul], 1),
        ("3 * x + 3 * w", fast, &[Add, Mul], 1),
    ];
    for &(expression, model, ops, remarks) in cases {
        let (found, told) = rewritten(expression, model);
        assert_eq!((&found[..], told.len()), (ops, remarks), "`{expression}` under {model}: {told:?}");
    }
}
