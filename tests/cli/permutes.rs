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
