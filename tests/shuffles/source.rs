//! Compiles nc source through every pass, and compares its results with values that a test has worked out.

use nc::{Library, Options, Program, pipeline};
use nc_dialects::{Argument, Scalar, Status, Target};
use nc_testing::Loaded;

/// Every element type by name, with its scalar and the number of those in one element.
pub fn element_types() -> Vec<(&'static str, Scalar, usize)> {
    let real = Scalar::ALL.into_iter().map(|scalar| (scalar.name(), scalar, 1));
    real.chain([("c32", Scalar::F32, 2), ("c64", Scalar::F64, 2)]).collect()
}

/// Random bits that are a value of this type, and no NaN.
pub fn random_lane(random: &mut fastrand::Rng, scalar: Scalar) -> u64 {
    let mut candidates = std::iter::repeat_with(|| random.u64(..) & scalar.all_ones());
    candidates.find(|&bits| !scalar.is_nan(bits)).unwrap()
}

/// Calls the one kernel of `source`, and demands that `is_right` accepts its last argument afterwards.
pub fn check(
    source: &str,
    target: &Target,
    arguments: &[Argument],
    is_right: impl Fn(&Argument) -> Result<(), String>,
) {
    let compile = || {
        let mut program = Program::from_source("test.nc".as_ref(), source, &Options::default())?;
        let signature = program.kernel(None)?.signature.clone();
        program.run(pipeline::PASSES, target)?;
        Library::new(&program, target).map(|library| (signature, Loaded::new(&library.image, target)))
    };
    let (signature, loaded) =
        compile().unwrap_or_else(|error| panic!("on {}: {error}\n{source}", target.name));
    // SAFETY: each test gives arguments of the shapes that its source declares.
    #[allow(unsafe_code)]
    let verdict = unsafe {
        loaded.expect("the target can run here").check(&signature, arguments, |outcome| {
            match outcome.status {
                Status::OK => is_right(outcome.arguments.last().unwrap()),
                status => Err(format!("the status is {status}")),
            }
        })
    };
    verdict.unwrap_or_else(|problem| panic!("on {}: {problem}\n{source}", target.name));
}

pub fn same_lanes(scalar: Scalar, wanted: &[u64]) -> impl Fn(&Argument) -> Result<(), String> {
    move |found| {
        let found = found.lanes(scalar);
        match (0..wanted.len()).find(|&lane| !scalar.same(wanted[lane], found[lane])) {
            Some(lane) => {
                Err(format!("lane {lane} is {:#x}, and should be {:#x}", found[lane], wanted[lane]))
            }
            None => Ok(()),
        }
    }
}
