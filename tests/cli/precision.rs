//! `--tune-precision`, `nc precision` and `nc ranges`.

use serde_json::Value;

use crate::npy::floats;
use crate::sandbox::Sandbox;

const SAMPLES: &str = "x=0.123,200.74,6.989,0.7,2.3";

fn report(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.nc(&format!("precision {arguments} --json --search-effort 2")).succeeds())
        .unwrap()
}

#[track_caller]
fn type_of<'r>(report: &'r Value, name: &str) -> &'r str {
    let mut variables = report["variables"].as_array().unwrap().iter();
    let found = variables.find(|own| own["name"].as_str().unwrap().split(", ").any(|known| known == name));
    found.unwrap_or_else(|| panic!("no `{name}` in {report}"))["type"].as_str().unwrap()
}

fn numbers(printed: &str) -> Vec<f64> {
    printed.split(['=', ' ', ',', '[', ']', '\n']).filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn running_totals_in_fixed_point() {
    let sandbox = Sandbox::new();
    assert_eq!(type_of(&report(&sandbox, "running.nc --tune-precision fixed"), "x"), "fix<13, 19>");
    let results =
        numbers(&sandbox.nc(&format!("run running.nc --tune-precision fixed {SAMPLES}")).succeeds());
    assert!((results[0] - 210.852).abs() < 1e-4, "{results:?}");
    for (result, right) in results.iter().zip([210.852, -210.852, 0.003599, 277.8305]) {
        assert!((result / right - 1.0).abs() < 1e-3, "{results:?}");
    }
    for beyond in ["x=1,1,3001,1,1", "x=1,NaN,1,1,1", "x=1e9,1,1,1,1", "x=2000,2000,1,1,1", "x=1e-4,1,1,1,1"]
    {
        sandbox.nc(&format!("run running.nc --tune-precision fixed {beyond}")).fails(1, &["NC_ERR_RANGE"]);
    }
    sandbox.write(
        "wide.nc",
        sandbox.text("running.nc").replace("multiplied: f32 in -3000.0..=3000.0", "multiplied: f32"),
    );
    let results =
        numbers(&sandbox.nc("run wide.nc --tune-precision fixed x=3000,3000,-3000,3000,3000").succeeds());
    assert!((results[3] / -2.43e17 - 1.0).abs() < 1e-6, "{results:?}");
}

#[test]
fn fixed_point_leaves_no_floating_point_instruction() {
    let sandbox = Sandbox::with(
        "kernel k(n: size, x: [i16; n], g: fix<2, 14>, y: out [i16; n]) {
            for i in 0..n { y[i] = (sqrt(abs(x[i] as f32 * 0.3)) / 1.7 * g as f32) as i16; }
        }",
    );
    let is_float = |word: &str| {
        let word = word.strip_prefix('v').unwrap_or(word);
        let computes = ["add", "sub", "mul", "div", "sqrt", "cmp", "min", "max", "round"]
            .iter()
            .any(|op| word.starts_with(op));
        computes && ["ss", "sd", "ps", "pd"].iter().any(|end| word.ends_with(end))
            || word.contains("cvt")
            || word.starts_with('f') && word != "fmov"
    };
    for (file, target) in [("running.nc", "avx2"), ("k.nc", "sse2"), ("k.nc", "avx512"), ("k.nc", "neon")] {
        let has_floats = |options: &str| {
            let listing =
                sandbox.nc(&format!("compile {file} --target {target} --emit asm {options}")).succeeds();
            listing.lines().filter_map(|line| line.split_whitespace().next()).any(is_float)
        };
        assert!(has_floats("") && !has_floats("--tune-precision fixed"), "{file} on {target}");
    }
    assert_eq!(
        sandbox.nc("run k.nc --tune-precision fixed x=30000,-1000,0 g=1.5").succeeds(),
        "y = [83, 15, 0]\n"
    );
}

#[test]
fn a_budget_picks_the_types_and_holds() {
    let sandbox = Sandbox::new();
    for (budget, palette, start) in
        [(1e-3, "mixed", "fix<"), (1e-6, "float", "f32"), (1e-14, "mixed", "f64"), (1e-12, "fixed", "fix<")]
    {
        sandbox.write("k.nc", sandbox.text("smooth.nc").replace("1e-3", &format!("{budget:e}")));
        let report = report(&sandbox, &format!("k.nc --tune-precision {palette} --target avx2"));
        let (found, proven) =
            (report["outputs"][0]["abs_found"].as_f64(), report["outputs"][0]["abs_error"].as_f64());
        assert!(type_of(&report, "x").starts_with(start), "{report}");
        assert!(Some(0.0) < found && found <= proven && proven <= Some(budget), "{report}");
    }
    let results = numbers(&sandbox.nc("run smooth.nc --tune-precision mixed x=0,0,1,0,0,1").succeeds());
    assert!((results[0] - 0.4856).abs() < 1e-3 && (results[1] - 0.2572).abs() < 1e-3, "{results:?}");
    sandbox.nc("run smooth.nc --tune-precision mixed x=0,0,1.01,0,0").fails(1, &["NC_ERR_RANGE"]);
}

#[test]
fn a_budget_picks_the_math_functions_too() {
    let sandbox = Sandbox::with(
        "kernel k(n: size, x: [f64; n] in -2.0..=2.0, y: out [f64; n] within abs 1e-4) { y[..] = exp(sin(x)); }",
    );
    let report = report(&sandbox, "k.nc --tune-precision float --target avx2");
    assert_eq!([type_of(&report, "x"), type_of(&report, "sin(x)")], ["f64", "f32"]);
    assert!(report["variables"].as_array().unwrap().iter().any(|own| own["loose_math"] == true), "{report}");
}

#[test]
fn tuning_needs_a_goal_that_is_within_reach() {
    let sandbox = Sandbox::new();
    sandbox.write("free.nc", sandbox.text("smooth.nc").replace("within abs 1e-3", ""));
    sandbox
        .nc("compile free.nc --tune-precision mixed")
        .fails(1, &["no error budget", "`y` is `within abs ", "--precision-weight"]);
    for (weight, start) in [("10", "fix<"), ("1e16", "f64")] {
        let report = report(&sandbox, &format!("free.nc --precision-weight {weight} --target avx2"));
        assert!(type_of(&report, "x").starts_with(start), "{report}");
    }
    sandbox.write("tight.nc", sandbox.text("smooth.nc").replace("1e-3", "1e-20"));
    sandbox.nc("compile tight.nc --tune-precision float").fails(1, &["`y`", "e-16", "widest types"]);
    sandbox.write("open.nc", "kernel k(x: f32) -> f32 { x * x + 1 }");
    sandbox.nc("compile open.nc --tune-precision fixed").fails(1, &["no range"]);
    sandbox.nc("compile smooth.nc --precision-weight 3").fails(2, &["needs `--tune-precision`"]);
}

#[test]
fn attributes_steer_the_choice() {
    let sandbox = Sandbox::with(
        "struct Gain { by: f32 in 0.5..=2.0 }
        #[tune(y)]
        kernel k(n: size, #[retype] x: [f32; n] in -1.0..=1.0, w: [f32; n] in 1.0..=2.0, g: Gain, #[format(fix<8, 8>)] y: out [f32; n], z: out [f32; n]) {
            for i in 0..n {
                #[keep] let kept = x[i] * g.by;
                #[format(fix<4, 28>)] let forced = kept + x[i];
                let free = forced * 3.0;
                y[i] = free;
                let untouched = w[i] / 3.0;
                z[i] = untouched;
            }
        }",
    );
    let report = report(&sandbox, "k.nc --tune-precision fixed");
    let names = ["x", "w", "kept", "forced", "free", "y", "untouched"];
    let types = ["fix<2, 30>", "f32", "f32", "fix<4, 28>", "fix<5, 27>", "fix<8, 8>", "f32"];
    assert_eq!(names.map(|name| type_of(&report, name)), types);
    let printed = sandbox.nc("run k.nc --tune-precision fixed x=0.5 w=1 g={by:2}").succeeds();
    assert_eq!(printed, "y = [4.5]\nz = [0.33333334]\n");
    sandbox.write("k.nc", sandbox.text("k.nc").replace("fix<8, 8>", "fix<2, 14>"));
    sandbox.nc("compile k.nc --tune-precision fixed").fails(1, &["fix<2, 14>", "overflow"]);
}

#[test]
fn the_header_shows_the_formats_and_converts_to_them() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.c",
        r#"#include <stdio.h>
        #include "smooth.h"
        int main(void) {
            smooth_x_t x[5];
            smooth_y_t y[1];
            for (int i = 0; i < 5; i++) x[i] = smooth_x_from_double(0.1 * i * i / 2);
            if (smooth(1, x, y)) return 1;
            printf("%d %.2f\n", (int)sizeof x[0], smooth_y_to_double(y[0]));
            x[2] = smooth_x_from_double(1e9);
            return smooth(1, x, y) != NC_ERR_RANGE;
        }"#,
    );
    sandbox.write(
        "halves.nc",
        sandbox
            .text("smooth.nc")
            .replace("1e-3", "1e-2")
            .replace(" x: ", " #[format(f16)] x: ")
            .replace(" y: ", " #[format(bf16)] y: "),
    );
    for file in ["smooth.nc", "halves.nc"].into_iter().filter(|_| sandbox.has(&["gcc", "g++"])) {
        sandbox.nc(&format!("compile {file} --tune-precision mixed -o libsmooth.so")).succeeds();
        for compiler in ["gcc -std=c99", "g++ -std=c++11 -x c++"] {
            let line = format!(
                "{compiler} -Wall -Wextra -pedantic -Werror main.c -L. -lsmooth && LD_LIBRARY_PATH=. ./a.out"
            );
            assert_eq!(sandbox.shell(&line).succeeds(), "2 0.20\n");
        }
    }
}

#[test]
fn the_tuned_source_gives_the_same_results() {
    let sandbox = Sandbox::new();
    for (file, palette, inputs) in [
        ("running.nc", "fixed", SAMPLES),
        ("smooth.nc", "mixed", "x=0.1,0.7,1,0,0.3,0.9"),
        ("smooth.nc", "float", "x=0.25,0.75,1,0,0.5"),
    ] {
        let options = format!("--tune-precision {palette} --target sse2");
        sandbox.nc(&format!("compile {file} {options} --emit source -o tuned.nc")).succeeds();
        let tuned = numbers(&sandbox.nc(&format!("run {file} {options} {inputs} --interpret")).succeeds());
        let reread = numbers(&sandbox.nc(&format!("run tuned.nc {inputs}")).succeeds());
        // Each is printed in the fewest digits that its own type needs.
        assert!(
            tuned.len() == reread.len() && tuned.iter().zip(&reread).all(|(a, b)| (a - b).abs() < 1e-4),
            "{tuned:?} {reread:?}"
        );
    }
}

#[test]
fn a_sweep_is_a_table_and_a_plot() {
    let sandbox = Sandbox::new();
    sandbox.write("<b>.nc", sandbox.text("smooth.nc"));
    let report = report(&sandbox, "<b>.nc n=300 --sweep --html page.html");
    let steps = report["sweep"].as_array().unwrap();
    assert!(
        steps.len() >= 3 && steps.iter().all(|step| step["proven"].as_f64() <= step["budget"].as_f64()),
        "{report}"
    );
    assert_eq!(report["speed"]["sizes"]["n"], 300);
    let page = sandbox.text("page.html");
    assert!(page.contains("<svg") && page.contains("&#60;b&#62;.nc") && !page.contains("<b>"), "{page}");
    sandbox.nc("precision smooth.nc m=3").fails(2, &["no size `m`"]);
}

#[test]
fn sample_data_give_ranges() {
    let sandbox = Sandbox::new();
    sandbox.write("monday.npy", floats(&[0.123, -1.71, f32::NAN]));
    sandbox.write("tuesday.npy", floats(&[4.01]));
    let offered = sandbox.nc("ranges saxpy.nc x=monday.npy x=tuesday.npy a=2,3").succeeds();
    let lines = [
        "a in 2.0..=3.0    // 2 numbers, from 2.0 to 3.0",
        "x in -1.8..=4.1    // 4 numbers, from -1.71 to 4.01; 1 are NaN or infinite, and no range takes those",
    ];
    assert_eq!(offered.lines().collect::<Vec<&str>>(), lines);
    sandbox.nc("ranges saxpy.nc z=1").fails(2, &["no parameter `z`"]);
}

#[test]
fn a_scalar_input_is_passed_as_it_was() {
    let source = "#[retype] kernel scale(a: f16 in 1.0..=2.0, y: out f16 within abs 0.1) { y = a * 0.25; }";
    assert_eq!(Sandbox::with(source).nc("run k.nc --tune-precision mixed a=2").succeeds(), "y = 0.5\n");
    let source = "kernel scale(#[format(f16)] a: f32 in 1.0..=2.0) -> f32 within abs 0.1 { a * 0.25 }";
    Sandbox::with(source).nc("compile k.nc --tune-precision mixed").fails(1, &["which C passes by pointer"]);
}

#[test]
fn a_range_of_flushed_subnormals_is_not_taken_for_zero() {
    let source =
        "#[retype] kernel square(x: f64 in 0.0..=1e-316, y: out f64 within abs 1e-300) { y = x * x; }";
    let report = Sandbox::with(source).nc("analyze k.nc --ftz --tune-precision float").succeeds();
    assert!(report.contains("relative error:  no bound"), "{report}");
}
