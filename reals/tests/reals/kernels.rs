//! Whole kernels in real numbers.

use nc_dialects::{Argument, Function, Sources, Status};
use nc_frontend::Options;
use nc_reals::{Evaluator, Stop};

fn traced(source: &str) -> Function {
    let mut sources = Sources::default();
    let file = sources.add("test.nc", source);
    let options = Options { traces_constants: true, ..Options::default() };
    nc_frontend::compile(&mut sources, file, &options).unwrap().kernels.remove(0)
}

/// Every lane that is written, with `n` for each size and `x` in every float of every input.
fn run(source: &str, n: i64, x: f64) -> Result<Vec<f64>, Stop> {
    let kernel = traced(source);
    let arguments = kernel.signature.typed_arguments(&[n; 2], |_, scalar| scalar.round(x)).unwrap();
    let lanes = Evaluator::new(&kernel).run(&arguments, &mut 3_000_000)?;
    Ok(lanes.iter().flatten().flatten().map(|lane| lane.to_f64()).collect())
}

fn formula(body: &str, x: f64) -> Result<f64, Stop> {
    run(&format!("kernel f(x: f64) -> f64 {{ {body} }}"), 0, x).map(|lanes| lanes[0])
}

#[test]
fn formulas_have_their_real_values() {
    for (body, x, wanted) in [
        ("(x + 2.0) - (x + 1.0)", 1e300, 1.0),
        ("(sqrt(x + 1.0) - sqrt(x)) * sqrt(x)", 1e300, 0.5),
        ("x as f16 as f64", 1e-30, 1e-30),
        ("(x + 0.1 + 0.2) - 0.3", 0.0, 0.0),
        ("x * x / x", 1e-300, 1e-300),
        ("log(exp(x))", 1e6, 1e6),
        ("sin(PI * x)", 3.0, 0.0),
        ("if x == 0.1 { 1.0 } else { 2.0 }", 0.1, 2.0),
        ("if sqrt(x) * sqrt(x) < x { 1.0 } else { 2.0 }", 2.0, 2.0),
        ("(x / 49.0 * 49.0) as i32 as f64", 1.0, 1.0),
        ("(x as u8 + 3) as f64", 1e9, 2.0),
        ("(to_bits(x / 3.0) & 0xff) as f64", 1.0, 85.0),
        ("let mut s = x; while s < 1.0 { s += 0.1; } s", 0.0, 1.0),
        ("[0.1, 0.2, 0.3][x as i64] * 3.0", 0.0, 0.3),
        ("1.0 / (x * 0.1 - 0.3)", 3.0, f64::INFINITY),
    ] {
        assert_eq!(formula(body, x), Ok(wanted), "{body}");
    }
    assert!(formula("sqrt(x)", -1.0).unwrap().is_nan());
}

#[test]
fn calls_without_a_result_say_why() {
    assert_eq!(formula("if x > 0.0 { fail 3; } x", 1.0), Err(Stop::Failed(Status(259))));
    assert_eq!(formula("let mut s = x; while s > 0.0 { s += 1.0; } s", 1.0), Err(Stop::OutOfFuel));
    assert_eq!(formula("tan(PI * x)", 0.5), Err(Stop::Unsettled));
    let kernel = traced("kernel f(x: f64) -> f64 { x }");
    assert_eq!(Evaluator::new(&kernel).run(&[Argument::Null], &mut 100).unwrap_err(), Stop::Undefined);
}

#[test]
fn memory_holds_real_numbers() {
    let source = "
        struct S { count: i32, total: f32 }
        kernel f(n: size, x: [f32; n], s: mut S, z: out [c32; 2]) {
            let mut t: [f32; n] = 0.1;
            for i in 0..n { t[i] *= x[i]; }
            s.count = n as i32;
            s.total += sum(t);
            z[1] = complex(prod(x), 0.0) / complex(0.0, 10.0);
        }";
    assert_eq!(run(source, 30, 2.0), Ok(vec![30.0, 8.0, 0.0, -107374182.4]));
}

#[test]
fn a_table_that_a_loop_fills_at_compile_time_is_real_too() {
    let source = "
        fn tenths() -> [f64; 300] { let mut t: [f64; 300] = 0.0; for i in 1..300 { t[i] = t[i - 1] + 0.1; } t }
        const T = tenths();
        kernel f(x: f64) -> f64 { T[x as i64] }";
    assert_eq!(run(source, 0, 290.0), Ok(vec![29.0]));
}

#[test]
fn a_long_stable_recurrence_needs_no_more_digits() {
    let source = "
        kernel f(n: size, x: f32) -> f32 {
            let mut p: f32 = 0.0;
            let mut q: f32 = 0.0;
            for i in 0..n { (p, q) = (x + 1.8 * p - 0.9 * q, p); }
            p
        }";
    assert_eq!(run(source, 20_000, 1.0), Ok(vec![10.0]));
}
