//! Plants one odd number among ordinary ones, in the kernels of a file. Random programs seldom have so few events that a
//! quick test could miss them.

use std::path::Path;

use fastrand::Rng;
use nc::{Checks, Events, Mode, Options, Program, Scalar, Status, Target};
use nc_dialects::{Function, interpret_with_fuel};

use super::{Checked, text};
use crate::calls::Call;
use crate::totals::Coverage;

const FUEL: u64 = 400_000;
const CALLS: usize = 12;
const LONGEST: i64 = 70;

pub fn sweep(file: &Path, targets: &[Target], seed: u64, coverage: &mut Coverage) -> Result<(), String> {
    let (whole, mut random) = (Program::read(file, &Options::default()).map_err(text)?, Rng::with_seed(seed));
    for kernel in whole.module.kernels.iter().filter(|kernel| kernel.has_type(|ty| ty.scalar.is_float())) {
        let mut plain = whole.clone();
        plain.keep_only(Some(&kernel.signature.name)).map_err(text)?;
        for (target, events) in
            targets.iter().flat_map(|target| [(target, Events::EXCEPTIONS), (target, Events::KINDS)])
        {
            let calls: Vec<Call> = (0..CALLS).filter_map(|_| call(kernel, &mut random)).collect();
            let checked = Checked::new(&plain, Checks { events, ..Checks::default() }, target, false);
            let compared = checked.and_then(|checked| checked.compare(&calls, coverage));
            compared.map_err(|problem| format!("{} on {}: {problem}", kernel.signature.name, target.name))?;
        }
    }
    Ok(())
}

/// One that succeeds, with sizes as large as can be interpreted quickly.
fn call(kernel: &Function, random: &mut Rng) -> Option<Call> {
    (0..LONGEST.ilog2()).find_map(|halvings| {
        let sizes: Vec<i64> =
            kernel.signature.parameters.iter().map(|_| random.i64(1..=LONGEST >> halvings)).collect();
        let mut floats = 0;
        let is_input = |mode: Mode, scalar: Scalar| matches!(mode, Mode::In | Mode::Mut) && scalar.is_float();
        kernel.signature.typed_arguments(&sizes, |parameter, scalar| {
            floats += i64::from(is_input(parameter.mode, scalar));
            0
        })?;
        let mut countdown = random.i64(0..floats.max(1));
        let arguments = kernel.signature.typed_arguments(&sizes, |parameter, scalar| {
            if !is_input(parameter.mode, scalar) {
                return random.u64(..2);
            }
            countdown -= 1;
            let size = if countdown == -1 { odd(scalar, random) } else { scalar.round(0.5 + random.f64()) };
            if random.u32(..4) == 0 { size ^ scalar.sign_bit() } else { size }
        })?;
        let outcome = interpret_with_fuel(kernel, &arguments, FUEL)
            .ok()
            .filter(|outcome| outcome.status == Status::OK && outcome.broken_range.is_none())?;
        Some(Call { arguments, outcome })
    })
}

fn odd(scalar: Scalar, random: &mut Rng) -> u64 {
    let (normal, infinity) = (1 << (scalar.digits() - 1), scalar.infinity());
    let near = random.u64(normal..infinity / 8);
    let anywhere = random.u64(..infinity);
    [
        scalar.quiet_nan(),
        infinity,
        0,
        random.u64(1..normal),
        normal,
        infinity - 1,
        near,
        infinity - near,
        anywhere,
    ][random.usize(..9)]
}
