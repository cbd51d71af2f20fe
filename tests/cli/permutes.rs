//! What `nc explain` says of shuffles, and `--no-permute-opt`.

use crate::sandbox::Sandbox;

fn transform(name: &str, row: &str) -> Sandbox {
    Sandbox::with(&format!("use std::{name}; kernel k(x: {row}, y: out {row}) {{ y[..] = {name}(x); }}"))
}

#[test]
fn transforms_are_packed_with_few_shuffles() {
    for (name, row, most) in [("fft", "[c32; 32]", 48), ("wht", "[f32; 64]", 48), ("sort", "[f32; 32]", 92)] {
        for target in ["sse2", "neon"] {
            let report = transform(name, row)
                .nc(&format!("explain k.nc --fp-model fast=2 --target {target}"))
                .succeeds();
            assert!(report.contains("like operations are packed in vectors of 4 lanes"), "{report}");
            let (_, counts) = report.split_once("Shuffles: ").unwrap();
            let counts: Vec<u32> = counts.split(' ').filter_map(|word| word.parse().ok()).collect();
            assert!(counts[1] <= most && counts[1] < counts[0], "{report}");
        }
    }
}

#[test]
fn the_switch_changes_the_code_and_no_result() {
    let sandbox = transform("wht", "[f32; 16]");
    let call = "run k.nc x=1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,17";
    let results = ["", "--no-permute-opt"].map(|switch| sandbox.nc(&format!("{call} {switch}")).succeeds());
    assert!(
        results[0].starts_with("y = [137.0, -9.0, -17.0, 1.0, -33.0,") && results[0] == results[1],
        "{results:?}"
    );
    let code = |switch| sandbox.nc(&format!("compile k.nc --emit asm --target sse2 {switch}")).succeeds();
    assert_ne!(code(""), code("--no-permute-opt"));
}

#[test]
fn a_packed_body_meets_a_demand_to_vectorise() {
    let sandbox = Sandbox::with(
        "use std::fft; kernel k(m: size, x: mut [c32; m, 32]) { #[must_vectorize] for i in 0..m { x[i] = fft(x[i]); } }",
    );
    let report = sandbox.nc("explain k.nc --target avx2").succeeds();
    assert!(report.contains("Loops: 1 packed.") && !report.contains("refuses"), "{report}");
}

#[test]
fn transforms_in_other_styles_fill_the_registers() {
    for source in [
        "kernel k(x: [f32; 64], y: out [c32; 64]) { y[..] = fft(x as c32); }",
        "kernel k(x: [c32; 64]) -> f32 { let s = fft(x); sum(s.re * s.re + s.im * s.im) }",
        "kernel k(m: size, x: [c32; m, 32], y: mut [f32; 32]) {
            for i in 0..m { let s = fft(x[i]); y[..] += s.re * s.re + s.im * s.im; }
        }",
        "kernel k(y: mut [c32; 32]) {
            for stage in 0..5 {
                let half = 1 << stage;
                for start in 0..32 step 2 * half, j in start..start + half {
                    let angle = -PI * ((j - start) as f64) / (half as f64);
                    let (u, v) = (y[j], y[j + half] * complex(cos(angle) as f32, sin(angle) as f32));
                    y[j] = u + v;
                    y[j + half] = u - v;
                }
            }
        }",
    ] {
        let sandbox = Sandbox::with(&format!("use std::fft; {source}"));
        let code = sandbox.nc("compile k.nc --emit asm --target avx2").succeeds();
        let sums = || code.lines().filter(|line| line.contains("vadd") || line.contains("vsub"));
        let narrow = sums().filter(|line| !line.contains("ymm")).count();
        assert!(narrow <= 3 && sums().count() > 20, "{source}\n{code}");
    }
}

#[test]
fn explain_takes_the_switch() {
    let report = transform("wht", "[f32; 16]").nc("explain k.nc --target sse2 --no-permute-opt").succeeds();
    assert!(report.contains(", which are not optimised."), "{report}");
}

#[test]
fn explain_leaves_out_the_loops_of_entry_checks() {
    let sandbox = Sandbox::with("kernel k(n: size, s: size, y: out [f32; n, n] stride(s, 1)) { y[..] = 0; }");
    let report = sandbox.nc("explain k.nc --target avx2").succeeds();
    assert!(report.contains("Loops: 1 rescheduled, 1 vectorised."), "{report}");
}
