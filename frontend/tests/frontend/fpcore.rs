//! FPCore as a source format.

use std::f64::consts;

use nc_dialects::{Diagnostic, Function, Origin, Sources};
use nc_frontend::Options;

use crate::{call, compile_named};

fn core_with(text: &str, options: &Options) -> Function {
    compile_named("test.fpcore", &format!("(FPCore {text})"), options).1.unwrap().kernels.remove(0)
}

/// Makes each call, written `inputs -> result` or `inputs -> status`.
#[track_caller]
fn runs(text: &str, calls: &[&str]) {
    let kernel = core_with(text, &Options::default());
    for (inputs, expected) in calls.iter().map(|text| text.split_once("-> ").unwrap()) {
        call(
            &kernel,
            inputs,
            &if expected.starts_with("NC_") { expected.into() } else { format!("result={expected}") },
        );
    }
}

fn read(text: &str) -> (Vec<Function>, Vec<Diagnostic>) {
    let mut sources = Sources::default();
    let file = sources.add("test.fpcore", text);
    let (module, warnings) =
        nc_frontend::compile_with_warnings(&mut sources, file, &Options::default()).unwrap();
    (module.kernels, warnings)
}

#[test]
fn numbers_are_rounded_once() {
    for (number, double, single) in [
        ("-.985", "-0.985", "-0.985"),
        ("+12.E-1", "1.2", "1.2"),
        ("-0", "-0.0", "-0.0"),
        ("0x1.8p-1", "0.75", "0.75"),
        ("-0X.Cf32", "-0.809356689453125", "-0.809356689453125"),
        ("-1/3", "-0.3333333333333333", "-0.33333334"),
        ("6/4", "1.5", "1.5"),
        ("16777217/3", "5592405.666666667", "5592405.5"),
        ("1.00000005960464477539062500001", "1.0000000596046448", "1.0000001"),
        ("50331651000000000000001/3000000000000000", "16777217", "16777218"),
        ("(digits -15 -1 10)", "-1.5", "-1.5"),
        ("(digits 3 -1 4)", "0.75", "0.75"),
        ("(digits 2 -2 3)", "0.2222222222222222", "0.22222222"),
        ("(digits 2 2 3)", "18", "18"),
        ("INFINITY", "inf", "inf"),
        ("NAN", "NaN", "NaN"),
    ] {
        runs(&format!("() {number}"), &[&format!("-> {double}")]);
        runs(&format!("() :precision binary32 {number}"), &[&format!("-> {single}")]);
    }
}

#[test]
fn named_constants() {
    for (name, value) in [
        ("E", consts::E),
        ("LOG2E", consts::LOG2_E),
        ("LOG10E", consts::LOG10_E),
        ("LN2", consts::LN_2),
        ("LN10", consts::LN_10),
        ("PI", consts::PI),
        ("PI_2", consts::FRAC_PI_2),
        ("PI_4", consts::FRAC_PI_4),
        ("M_1_PI", consts::FRAC_1_PI),
        ("M_2_PI", consts::FRAC_2_PI),
        ("M_2_SQRTPI", consts::FRAC_2_SQRT_PI),
        ("SQRT2", consts::SQRT_2),
        ("SQRT1_2", consts::FRAC_1_SQRT_2),
    ] {
        for precision in ["binary16", "binary32", "binary64"] {
            runs(&format!("() :precision {precision} {name}"), &[&format!("-> {value}")]);
        }
    }
    runs("(PI INF) (if (< PI INFINITY) (+ PI INF PI_2) 0)", &["PI_=1 INF_=-1 -> 1.5707963267948966"]);
}

#[test]
fn literals_keep_their_real_meaning() {
    let kernel =
        core_with("(x) (+ (* x -.1) 1/3 1/4)", &Options { traces_constants: true, ..Options::default() });
    let show = |origin: &Origin| match origin {
        Origin::Literal(text) => text.clone(),
        Origin::Op { op, operands, .. } => {
            format!(
                "{} {:?}",
                op.name(),
                operands.iter().map(|it| f64::from_bits(it.bits)).collect::<Vec<_>>()
            )
        }
        other => format!("{other:?}"),
    };
    let origins: Vec<String> =
        kernel.origins.values().map(|all| show(all[0].origin.as_ref().unwrap())).collect();
    assert_eq!(origins, ["-0.1", "div [1.0, 3.0]"]);
}

#[test]
fn operations() {
    for (body, calls) in [
        ("(+ a b 1)", &["a=1e20 b=-1e20 -> 1", "a=1 b=1e20 -> 1e20"][..]),
        ("(- a b 1)", &["a=5 b=2 -> 2"]),
        ("(/ (- a) (/ b) (* 2) (+ 2))", &["a=6 b=4 -> -6"]),
        ("(fma a b (sqrt 4))", &["a=3 b=5 -> 17"]),
        ("(+ (pow a b) (hypot 3 4) (log 1))", &["a=2 b=3 -> 13"]),
        ("(fmax a b)", &["a=1 b=2 -> 2", "a=NaN b=2 -> 2", "a=1 b=NaN -> 1", "a=NaN b=NaN -> NaN"]),
        ("(fmin a b)", &["a=1 b=2 -> 1", "a=NaN b=2 -> 2"]),
        ("(fdim b a)", &["a=1 b=3 -> 2", "a=3 b=1 -> 0", "a=inf b=inf -> 0", "a=NaN -> NaN"]),
        ("(fmod a b)", &["a=-7 b=4 -> -3"]),
        (
            "(remainder a b)",
            &[
                "a=7 b=4 -> -1",
                "a=-5 b=-4 -> -1",
                "a=2 b=4 -> 2",
                "a=6 b=4 -> -2",
                "a=-4 b=4 -> -0.0",
                "a=3 b=inf -> 3",
                "a=1.5e308 b=1.5e308 -> 0",
                "a=1 b=0 -> NaN",
            ],
        ),
        ("(+ (round a) (* 10 (nearbyint a)) (floor b) (ceil b) (trunc b))", &["a=2.5 b=-1.5 -> 19"]),
        ("(copysign (fabs a) b)", &["a=2 b=-0.0 -> -2"]),
        ("(signbit a)", &["a=-0.0 -> true", "a=0 -> false"]),
        ("(isnormal a)", &["a=-2.2250738585072014e-308 -> true", "a=1e-310 -> false", "a=inf -> false"]),
        (
            "(or (isnan a) (and (isinf b) (not (isfinite b)) TRUE) FALSE)",
            &["a=NaN -> true", "b=inf -> true", "-> false"],
        ),
        ("(< 0 a b 3)", &["a=1 b=2 -> true", "a=2 b=1 -> false", "a=1 b=3 -> false"]),
        ("(!= a b 1)", &["a=2 b=3 -> true", "a=1 b=3 -> false"]),
        ("(== a b 1)", &["a=1 b=1 -> true", "a=2 b=2 -> false"]),
    ] {
        runs(&format!("(a b) {body}"), calls);
    }
}

#[test]
fn bindings_and_loops() {
    runs("(a b) (let ([a b] [b a]) (- a b))", &["a=1 b=5 -> 4"]);
    runs("(a b) (let* ([a b] [b a] [b (+ b 1)]) (- a b))", &["a=1 b=5 -> -1"]);
    runs("(a) (+ (let ([a 2] [c (< a 0)]) (if c a 0)) a)", &["a=-1 -> 1", "a=1 -> 1"]);
    runs("(n) (while (< i n) ([i 0 (+ i 1)] [a 0 b] [b 1 (+ a b)]) a)", &["n=10 -> 55", "n=0 -> 0"]);
    runs("(n) (while* (< i n) ([i 0 (+ i 1)] [s i (+ s i)]) s)", &["n=4 -> 10"]);
    runs("(x) (while go ([x 1 (* x 2)] [y x y] [go TRUE (< x 4)]) (+ x y))", &["x=100 -> 108"]);
}

#[test]
fn precisions() {
    runs("(x) :precision binary16 (+ x 1)", &["x=2048 -> 2048"]);
    runs("(x) :precision (float 8 32) (! :precision binary64 (+ x 1))", &["x=16777216 -> 16777217"]);
    runs("(x) (- (! :precision binary32 (cast x)) x)", &["x=16777217 -> -1"]);
    runs("(x) (! :precision binary32 :round nearestEven (- x))", &["x=16777217 -> -16777216"]);
    runs(
        "((! :precision binary32 x) y) (if (< x y) x y)",
        &["x=0.1 y=0.1 -> 0.1", "x=0.1 y=1 -> 0.10000000149011612"],
    );
    runs("((! :precision binary32 x)) (while (< s 16777217) ([s x (+ s 1)]) s)", &["x=16777216 -> 16777217"]);
}

#[test]
fn preconditions() {
    let (range, argument) = ("NC_ERR_RANGE", "NC_ERR_ARGUMENT");
    for (condition, calls) in [
        ("(<= 0.1 x 0.3)", &[("x=0.1", "NC_OK"), ("x=0.3", "NC_OK"), ("x=0.09999999999999999", range)][..]),
        (
            "(< -1 x 0)",
            &[("x=-1", range), ("x=-0.9999999999999999", "NC_OK"), ("x=-5e-324", "NC_OK"), ("x=-0.0", range)],
        ),
        ("(> x 0)", &[("x=0", range), ("x=5e-324", "NC_OK"), ("x=inf", "NC_OK"), ("x=NaN", range)]),
        (
            "(>= 2 x y 1)",
            &[("x=2 y=1", "NC_OK"), ("x=0 y=1", range), ("x=2 y=3", range), ("x=1 y=2", argument)],
        ),
        (
            "(and (<= 1 x) (<= 2 x) (and (<= x 3) (<= x 4)))",
            &[("x=1", range), ("x=4", range), ("x=2", "NC_OK")],
        ),
        ("(< (- 1) x (* 2 PI))", &[("x=6", "NC_OK"), ("x=7", range), ("x=-1", argument)]),
        (
            "(let ([t 3] [u (+ x y)]) (and (<= x t) (< u t)))",
            &[("x=4", range), ("x=2 y=2", argument), ("x=2", "NC_OK")],
        ),
        ("(let ([x y]) (<= x 1))", &[("x=2", "NC_OK"), ("y=2", argument)]),
        ("(== x 2)", &[("x=2", "NC_OK"), ("x=3", range), ("x=1", range)]),
        ("(!= x 0 1)", &[("x=1", argument), ("x=2", "NC_OK")]),
        ("(or (< x 0) (< 1 x))", &[("x=0.5", argument), ("x=2", "NC_OK")]),
    ] {
        let kernel = core_with(&format!("(x y) :pre {condition} x"), &Options::default());
        calls.iter().for_each(|(inputs, status)| call(&kernel, inputs, status));
    }
    runs(
        "(x) :precision binary32 :pre (< 1 x 1e300) x",
        &["x=1 -> NC_ERR_RANGE", "x=1.0000001 -> 1.0000001", "x=3e38 -> 3e38"],
    );
}

#[test]
fn names_become_identifiers() {
    let (kernels, warnings) = read(
        "\u{feff}; (FPCore in a comment
        (FPCore (sr* sr in 2x*) 1) (FPCore (sr* sr in +) :name \"Jacobi's \\\"Method\\\" (FPCore\" :description \"Solves.\" 1)
        (FPCore f () 1) (FPCore g () :name \"f\" 1) (FPCore () :name \"3.1\" 1) [FPCore () :cite (a b) 1]",
    );
    let names: Vec<_> =
        kernels.iter().map(|it| (&it.signature.name[..], it.signature.written_name())).collect();
    let jacobi = ("Jacobi_s_Method_FPCore", "Jacobi's \"Method\" (FPCore");
    assert_eq!(names, [jacobi, ("f", "f"), ("f_2", "f"), ("x3_1", "3.1"), ("core6", "core6")]);
    let parameters: Vec<_> = kernels[0].signature.parameters.iter().map(|it| &it.name[..]).collect();
    assert_eq!(parameters, ["sr", "sr_2", "in_", "x", "result"]);
    assert_eq!((&kernels[0].signature.doc[..], warnings.len()), ("Solves.", 1));
}

#[test]
fn a_core_that_nc_cannot_take_is_left_out() {
    let (deep, many) = ("(- ".repeat(3000), format!("(!= {})", "x ".repeat(1000)));
    for (core, message, culprit) in [
        ("(x) :name \"g\" (tgamma x))", "the core `g` is left out: nc has no `tgamma`", "(tgamma x)"),
        ("(x) (sqr x))", "cannot find the operation `sqr`", "(sqr x)"),
        ("(x) (+ x y))", "cannot find the variable `y`", "y"),
        ("(x) (sin x x))", "takes 1 operand, and is given 2", "(sin x x)"),
        ("(x) (+))", "is given 0", "(+)"),
        ("(x) (< x))", "is given 1", "(< x)"),
        ("(x) ())", "expected an expression", "()"),
        ("(x) (if x 1 2))", "expected a condition", "x"),
        ("(x) (if TRUE 1 FALSE))", "expected a number", "FALSE"),
        ("(x) (let ([y]) y))", "`[variable value]`", "[y]"),
        ("(x) (let ([y 1] [y 2]) y))", "defined twice", "y"),
        ("(x x) x)", "defined twice", "x"),
        ("(x) 1,5)", "not a number", "1,5"),
        ("(x) 1f32)", "not a number", "1f32"),
        ("(x) 1/0)", "denominator", "1/0"),
        ("(x) (digits 1 1 1))", "a base of 2 or more", "(digits 1 1 1)"),
        ("(x) :precision binary32 1e50)", "out of range for `f32`", "1e50"),
        ("(x) :precision binary80 x)", "no `:precision`", "binary80"),
        ("(x) :round toZero x)", "no `:round`", "toZero"),
        ("(x) (! :precision binary32 (+ x 1)))", "in one step", "x"),
        ("((v 3)) 1)", "tensors", "(v 3)"),
        ("(x) (array x x))", "tensors", "(array x x)"),
        ("(x) :pre (< 2 x 1) x)", "no value is in this range", "(< 2 x 1)"),
        ("(x) :pre TRUE :pre TRUE x)", "given twice", ":pre"),
        ("(x) :pre TRUE)", "expected an expression", "FPCore"),
        ("(x) x :pre TRUE)", "then one expression", ":pre"),
        (":name \"f\" 1)", "a list of arguments", ":name"),
        ("(x) (+ x 1)", "never closed", "("),
        ("(x) (- x)) 1)", "closes nothing", ")"),
        ("(x) (+ x 1])", "does not close", "]"),
        ("(x) :name \"open x)", "never closed", "\""),
        (&format!("(x) {deep}"), "limit on nesting", "("),
        (&format!("(x) {many})"), "size of a core", &many),
    ] {
        let text = format!("(FPCore before () 1)\n(FPCore {core}\n(FPCore () :name \"after\" 2)");
        let (kernels, warnings) = read(&text);
        assert!(kernels.iter().map(|kernel| &kernel.signature.name).eq(["before", "after"]), "{core}");
        assert!(warnings.len() == 1 && warnings[0].message.contains(message), "{core}: {warnings:?}");
        let span = warnings[0].labels[0].0;
        assert_eq!(&text[span.start as usize..span.end as usize], culprit, "{core}");
    }
}

#[test]
fn with_no_core_left_the_reasons_are_errors() {
    let errors = compile_named("test.FPCORE", "title (FPCore (x) y)", &Options::default()).1.unwrap_err();
    assert!(errors.len() == 2 && errors[0].message.contains("expected `(FPCore`"), "{errors:?}");
}

#[test]
fn the_deepest_and_the_longest_cores() {
    runs(&format!("(x) {}x{}", "(+ 1 ".repeat(2000), ")".repeat(2000)), &["x=1 -> 2001"]);
    let long = format!("(FPCore (x) (+ {}))", "x ".repeat(90_000));
    let errors = compile_named("test.fpcore", &long, &Options::default()).1.unwrap_err();
    assert!(errors[0].message.contains("over the limit"), "{errors:?}");
}

#[test]
fn damaged_text_never_panics() {
    let text =
        "(FPCore (x (! :precision binary32 y)) :name \"é\" :pre (let ([a 1/3]) (and (< a x 0x1p4) (!= y 0)))
        (while* (< i 3) ([i 0 (+ i 1)] [s y (fmax s (digits 1 -1 3))]) (if (signbit x) (- s) PI)))";
    let pieces: Vec<&str> = text.split_inclusive([' ', '(', ')', '[', ']', '"']).collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..400 {
        let mut damaged = pieces.clone();
        damaged[random.usize(..pieces.len())] =
            if random.bool() { "" } else { pieces[random.usize(..pieces.len())] };
        let outcome = compile_named("test.fpcore", &damaged.concat(), &Options::default()).1;
        assert!(outcome.is_ok_and(|module| module.kernels.len() == 1) || damaged != pieces);
    }
}
