//! Calls whose right results are written out, so that they check the interpreter too.

use nc::{FpModel, Options};
use nc_dialects::{Argument, Environment, Flags, Outcome, Rounding, Status};

use crate::harness::compile;

fn strict() -> Options {
    Options { fp_model: FpModel::STRICT, ..Options::default() }
}

/// Each outcome of calling the one kernel: in the interpreter and on each target.
fn outcomes(
    source: &str,
    options: &Options,
) -> impl Fn(&[Argument], Environment) -> Vec<(Outcome, Flags)> + use<> {
    let all = compile(source, options);
    move |arguments, environment| {
        all.iter()
            .flat_map(|one| [one.interpret(0, arguments, environment), one.call(0, arguments, environment)])
            .collect()
    }
}

fn rounding(rounding: Rounding) -> Environment {
    Environment { rounding, ..Environment::default() }
}

fn last_lanes(outcome: &Outcome) -> Vec<u32> {
    outcome.arguments.last().unwrap().values()
}

#[test]
fn an_inexact_constant_expression_follows_the_callers_mode() {
    let source = "const TENTHS = 4.0 + 0.1;
        fn total(a: f32, b: f32) -> f32 { let mut s = a; for i in 0..1 { s += b; } s }
        kernel k(t1: f32, t2: f32, y: out [f32; 5]) {
            const LOCAL: f32 = 4.0 + 0.1;
            y[0] = 4.0 + 0.1 + t1 + t2; y[1] = total(4.0, 0.1); y[2] = 1.0 - 1.0; y[3] = TENTHS; y[4] = LOCAL;
        }";
    let (call, below) = (outcomes(source, &strict()), 4.1f32.to_bits());
    let arguments = [Argument::scalar(0f32), Argument::scalar(0f32), Argument::array(&[9f32; 5])];
    for (mode, sum, zero) in [
        (Rounding::Nearest, below, 0),
        (Rounding::Down, below, 1 << 31),
        (Rounding::Up, below + 1, 0),
        (Rounding::TowardZero, below, 0),
    ] {
        for (outcome, flags) in call(&arguments, rounding(mode)) {
            assert_eq!(
                (last_lanes(&outcome), flags),
                (vec![sum, sum, zero, below, below], Flags::INEXACT),
                "{mode:?}"
            );
        }
    }
}

#[test]
fn padding_lanes_raise_no_flags() {
    let source =
        "kernel k(n: size, d: f64, x: mut [f64; n]) { #[must_vectorize] for i in 0..n { x[i] /= d; } }";
    let call = outcomes(source, &strict());
    for (value, divisor, length, raised) in [
        (0.0, 1e-309, 9, Flags::NONE),
        (1.0, 1e-309, 9, Flags::OVERFLOW | Flags::INEXACT),
        (1.0, 0.0, 9, Flags::DIVIDE_BY_ZERO),
        (1.0, 0.0, 0, Flags::NONE),
    ] {
        let arguments = [
            Argument::scalar(length as i64),
            Argument::scalar(divisor),
            Argument::array(&vec![value; length]),
        ];
        for (_, flags) in call(&arguments, Environment::default()) {
            assert_eq!(flags, raised, "{length} times {value} / {divisor}");
        }
    }
}

#[test]
fn a_math_function_rounds_to_nearest_and_raises_nothing() {
    let call = outcomes("kernel k(x: f32, y: out f32) { y = log(x); }", &strict());
    for mode in Rounding::ALL {
        for (outcome, flags) in call(&[Argument::scalar(2f32), Argument::array(&[0f32])], rounding(mode)) {
            assert_eq!((last_lanes(&outcome), flags), (vec![std::f32::consts::LN_2.to_bits()], Flags::NONE));
        }
    }
}

/// Every call here also fails if it leaves the control register changed.
#[test]
fn flushing_lasts_for_the_call_and_keeps_its_flags() {
    let source = "#[ftz] kernel k(i: i64, x: [f32; 2], y: out [f32; 3]) {
        y[0] = x[0] * 0.5; y[1] = x[1] * 4; y[i] = 1.1754944e-38 * 0.5;
    }";
    let call = outcomes(source, &Options::default());
    let arguments = |index: i64| {
        [
            Argument::scalar(index),
            Argument::array(&[f32::MIN_POSITIVE, f32::MIN_POSITIVE / 2.0]),
            Argument::array(&[9f32; 3]),
        ]
    };
    for flush in [false, true] {
        let caller = Environment { flush, flags: Flags::OVERFLOW, ..rounding(Rounding::Up) };
        for (outcome, flags) in call(&arguments(2), caller) {
            assert_eq!(last_lanes(&outcome), [0; 3]);
            assert!(flags.has(Flags::UNDERFLOW | Flags::OVERFLOW), "{flags:?}");
        }
        assert!(call(&arguments(3), caller).iter().all(|(outcome, _)| outcome.status == Status::BOUNDS));
    }
}

/// The interpreter runs what the front end made, so it cannot tell whether that does more than the source.
#[test]
fn code_that_the_source_does_not_reach_raises_nothing() {
    for body in [
        "y[0] = if d != 0 { 1 / d } else { 2 };",
        "if d != 0 && 1 / d > 2 { y[0] = 1; }",
        "if d == 0 || 1 / d > 2 { y[0] = 1; }",
        "for i in 0..n - 5 { y[i] = 1 / d + 1.0 / 3.0; }",
        "y[0] = sum([for i in 0..n - 5 { 1 / d }]);",
        "y[..n - 5] = x[..n - 5] * (2 * d) / d;",
        "y = [for i in 0..n { if x[i] == 0 { 0 } else { 1 / x[i] + 1 / d } }];",
        "y = if d == 0 { x } else { x / d };",
        "let mut s = d; while s > 1 { s = 1 / d; } y[0] = s;",
        "for i in 0..n { if x[i] == 0 { continue; } y[i] = 1 / x[i]; }",
        "if d == 0 { return; } y[0] = 1 / d;",
        "let z = complex(4 + d, 2 + d) / complex(2 + d, d); y[0] = z.re + z.im;",
    ] {
        let source = format!("kernel k(n: size, d: f32, x: [f32; n], y: mut [f32; n]) {{ {body} }}");
        let zeros = Argument::array(&[0f32; 5]);
        let arguments = [Argument::scalar(5i64), Argument::scalar(0f32), zeros.clone(), zeros];
        for (outcome, flags) in outcomes(&source, &strict())(&arguments, Environment::default()) {
            assert_eq!((outcome.status, flags), (Status::OK, Flags::NONE), "{body}");
        }
    }
}

#[test]
fn a_promise_sets_the_modes_that_it_rests_on() {
    // The first result shows the rounding, and the second whether subnormals are flushed.
    let (nearest, up, tiny) = (1f32.to_bits(), 1f32.next_up().to_bits(), (f32::MIN_POSITIVE / 2.0).to_bits());
    for (attribute, expected) in
        [("", [nearest, tiny]), ("#[ftz]", [nearest, 0]), ("#[fp_model(strict)]", [up, tiny])]
    {
        let source = format!(
            "{attribute} kernel k(x: [f32; 2] in 0.0..=1.0, y: out [f32; 2] within abs 1e-6) {{
                y[0] = x[0] + 0x1p-30; y[1] = x[1] * 0.5;
            }}"
        );
        let call = outcomes(&source, &Options::default());
        let arguments =
            |first: f32| [Argument::array(&[first, f32::MIN_POSITIVE]), Argument::array(&[9f32; 2])];
        for flush in [false, true] {
            let caller = Environment { flush, ..rounding(Rounding::Up) };
            for (outcome, _) in call(&arguments(1.0), caller) {
                assert_eq!(last_lanes(&outcome), expected, "{attribute}");
            }
            assert!(call(&arguments(2.0), caller).iter().all(|(outcome, _)| outcome.status == Status::RANGE));
        }
    }
}
