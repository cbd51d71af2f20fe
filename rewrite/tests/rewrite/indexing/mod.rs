//! The passes that rest on facts about integers, and those facts themselves.

mod generate;
mod probe;
mod source;

use fastrand::Rng;
use nc_dialects::{Fault, Function, interpret_with_fuel, verify};
use nc_rewrite::{bounds, dce, hoist_checks, normalise};

/// How many random kernels each test tries.
const KERNELS: u64 = 400;
const FUEL: u64 = 3000;

/// Demands that `pass` changes the outcome of no call that ends soon.
fn preserves_outcomes(seeds: std::ops::Range<u64>, pass: impl Fn(&Function) -> Function) {
    for seed in seeds {
        let before = generate::kernel(seed);
        let after = pass(&before);
        verify(&after).unwrap_or_else(|errors| panic!("seed {seed}: {errors:?}\n{before}\n{after}"));
        let mut random = Rng::with_seed(seed);
        for _ in 0..24 {
            let arguments = generate::arguments(&before, &mut random);
            let expected = match interpret_with_fuel(&before, &arguments, FUEL) {
                Err(Fault::OutOfFuel) => continue,
                outcome => outcome.unwrap(),
            };
            let actual =
                interpret_with_fuel(&after, &arguments, 100 * FUEL).map_err(|fault| fault.to_string());
            if let Err(error) = actual.and_then(|actual| expected.expect_same(&actual, &before.signature)) {
                panic!("seed {seed}: {error}\non {:x?}\n{before}\n{after}", &arguments[..5]);
            }
        }
    }
}

#[test]
fn every_fact_holds_at_run_time() {
    preserves_outcomes(0..KERNELS, probe::assert_facts);
}

#[test]
fn dce_preserves_outcomes() {
    preserves_outcomes(0..KERNELS, dce);
}

#[test]
fn bounds_preserves_outcomes() {
    preserves_outcomes(0..KERNELS, bounds);
}

#[test]
fn normalise_preserves_outcomes() {
    preserves_outcomes(0..KERNELS, normalise);
}

#[test]
fn hoisting_preserves_outcomes() {
    preserves_outcomes(0..KERNELS, hoist_checks);
}

#[test]
fn the_passes_together_preserve_outcomes() {
    preserves_outcomes(KERNELS..2 * KERNELS, optimise);
}

fn optimise(function: &Function) -> Function {
    dce(&hoist_checks(&bounds(&normalise(&bounds(function)))))
}
