//! Measures the errors of nc's math functions, as compiled, against the C library in a wider type.

// It calls generated code and the reference.
#![allow(unsafe_code)]

mod compiled;
mod float;
mod inputs;
mod reference;
mod survey;

use std::process::ExitCode;

use clap::Parser;
use nc::Target;
use nc_dialects::{Accuracy, Arith, Scalar};

use float::Float;
use reference::Reference;
use survey::{Coverage, survey};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Prints the worst error of each math function in ULP: by default, under `fast`, and under `fast` with no FMA.
/// It fails if one reaches its limit. A wrong special value, or one outside the function's range, counts as `inf`.
#[derive(Parser)]
struct Arguments {
    /// The default is all of them
    #[arg(value_parser = function)]
    functions: Vec<Arith>,
    #[arg(long, value_delimiter = ',', default_value = "f32,f64", value_parser = ["f32", "f64"])]
    types: Vec<String>,
    /// How many random inputs to try, besides the hard cases
    #[arg(long, default_value_t = 10_000_000)]
    samples: u64,
    /// Try all 2^32 inputs of each f32 function of one argument
    #[arg(long)]
    all_inputs: bool,
    #[arg(long, default_value = "native", value_parser = target)]
    target: Target,
    /// Show where each worst error is, even if it is within its limit
    #[arg(long)]
    places: bool,
}

fn main() -> Result<ExitCode> {
    Ok(if Arguments::parse().passes()? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Arguments {
    fn passes(&self) -> Result<bool> {
        println!("{:<10}{:>9}{:>9}{:>9}", "", "default", "fast", "no FMA");
        Ok(self.passes_in::<f32>()? & self.passes_in::<f64>()?)
    }

    fn passes_in<T: Float>(&self) -> Result<bool> {
        if !self.types.contains(&T::SCALAR.to_string()) {
            return Ok(true);
        }
        let (reference, mut passes) = (Reference::<T>::new()?, true);
        for &op in if self.functions.is_empty() { Arith::MATH } else { &self.functions } {
            let tries_all = self.all_inputs && T::SCALAR == Scalar::F32 && op.arity() == 1;
            let coverage = if tries_all { Coverage::All } else { Coverage::Samples(self.samples) };
            let worst = survey(op, coverage, &self.target, &reference)?;
            let figures = worst.map(|worst| format!("{:>9.3}", worst.ulps)).concat();
            println!("{:<6}{} {figures}", op.name(), T::SCALAR);
            for (worst, accuracy) in worst.iter().zip(Accuracy::ALL) {
                let is_within = worst.is_within(accuracy);
                if self.places || !is_within {
                    let show = |&value: &f64| T::SCALAR.format(T::SCALAR.round(value));
                    let arguments: Vec<String> = worst.arguments[..op.arity()].iter().map(show).collect();
                    let verdict = if is_within { "worst" } else { "FAILED" };
                    println!(
                        "    {accuracy:?} {verdict}: ({}) gives {}",
                        arguments.join(", "),
                        show(&worst.result)
                    );
                }
                passes &= is_within;
            }
        }
        Ok(passes)
    }
}

fn function(name: &str) -> std::result::Result<Arith, &'static str> {
    Arith::from_name(name).filter(|op| op.is_math()).ok_or("that is no math function")
}

fn target(name: &str) -> std::result::Result<Target, &'static str> {
    nc::target(name).filter(nc::host_can_run).ok_or("that is no target that this processor runs")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_of_each_function_is_within_its_limit() {
        assert!(Arguments::parse_from(["nc-accuracy", "--samples", "20000"]).passes().unwrap());
    }

    #[test]
    fn the_reference_measures_known_errors() {
        let (reference, mut values, mut ulps) = (Reference::<f32>::new().unwrap(), Vec::new(), Vec::new());
        let x = [3.0, 3.0, -149.0, 128.0, f32::NAN, f32::NEG_INFINITY];
        reference.true_values(Arith::Exp2, [&x, &x], &mut values);
        let results = [8.0, 8f32.next_down(), f32::from_bits(4), f32::MAX, 0.0, -0.0];
        reference.errors(&values, &results, true, &mut ulps);
        assert_eq!(ulps, [0.0, 0.5, 3.0, 1.0, f64::INFINITY, f64::INFINITY]);
    }
}
