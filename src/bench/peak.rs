//! What one core can do, as measured by kernels that do nothing else.

use nc_dialects::{FpModel, Scalar, Target};

use super::driver::Driver;
use super::timing::{Code, compare};
use crate::{Input, Options, Program, Result};

const SOURCE: &str = "
kernel chains(m: size, n: size, a: T, b: T, x: [T; m], y: out [T; m]) {
    for i in 0..m {
        let (mut p, mut q, mut r) = (x[i], x[i] + a, x[i] + b);
        for k in 0..n { (p, q, r) = (p * a + b, q * a + b, r * a + b); }
        y[i] = p + q + r;
    }
}
kernel reading(n: size, x: [T; n], y: [T; n]) -> T { sum(x + y) }
kernel copying(n: size, x: [T; n], y: out [T; n]) { y[..] = x; }
kernel updating(n: size, x: [T; n], y: mut [T; n]) { y[..] += x; }";

/// Operations a second.
pub fn arithmetic(scalar: Scalar, target: &Target) -> Result<f64> {
    const SIDE: usize = 512;
    Ok((6 * SIDE * SIDE) as f64 / seconds("chains", scalar, &[("m", SIDE), ("n", SIDE)], target)?)
}

/// Bytes a second, for arrays of so many bytes together.
pub fn traffic(bytes: usize, target: &Target) -> Result<f64> {
    let count = (bytes / 16).clamp(1024, 1 << 25);
    [("reading", 2), ("copying", 2), ("updating", 3)].into_iter().try_fold(0.0, |most: f64, (name, moves)| {
        Ok(most.max((8 * moves * count) as f64 / seconds(name, Scalar::F64, &[("n", count)], target)?))
    })
}

fn seconds(name: &str, scalar: Scalar, sizes: &[(&str, usize)], target: &Target) -> Result<f64> {
    let options = Options { fp_model: FpModel::FAST, ..Options::default() };
    let mut program =
        Program::from_source("peak.nc".as_ref(), &format!("type T = {scalar};{SOURCE}"), &options)?;
    program.keep_only(Some(name))?;
    let sizes: Vec<_> =
        sizes.iter().map(|&(name, size)| (name.into(), Input::Text(size.to_string()))).collect();
    let (driver, code) = (Driver::new(&program, &sizes)?, Code::new(program, target)?);
    let [seconds] = compare([&code], &driver.workload(0, &code)??.arguments)?.expect("it cannot fail");
    Ok(seconds)
}
