//! Each target's estimates, against the bounds that define them.

use fastrand::Rng;
use nc_dialects::{Argument, Estimate, Outcome, Scalar, Target, Type, interpret};
use nc_testing::Loaded;

use crate::harness::{array, has, kernel, read, repeat, stages, targets, write};

const LENGTH: usize = 4096;

#[test]
fn estimates_are_within_their_bounds() {
    for target in targets() {
        let mut tried = 0;
        for (estimate, scalar) in
            Estimate::ALL.into_iter().flat_map(|one| [(one, Scalar::F32), (one, Scalar::F64)])
        {
            for ty in [1, 2, target.lanes(scalar.bytes())].map(|lanes| scalar.by(lanes)) {
                if has(&target, estimate.op, &[ty], Some(ty)) {
                    check(&target, estimate, ty);
                    tried += 1;
                }
            }
        }
        assert!(tried >= 6, "{} lacks estimates", target.name);
    }
}

fn check(target: &Target, estimate: Estimate, ty: Type) {
    let (scalar, mut rng) = (ty.scalar, Rng::with_seed(1));
    let function = kernel([array(scalar, LENGTH)], |builder, arguments| {
        repeat(builder, LENGTH, ty.lanes, |builder, index| {
            let operand = read(builder, arguments[0], index, ty);
            let result = builder.arith(estimate.op, &[operand]);
            write(builder, arguments[0], index, result);
        });
    });
    let mut operands = scalar.special_values();
    operands.resize_with(LENGTH, || rng.u64(..) & scalar.all_ones());
    let is_within_bound = |outcome: &Outcome| {
        for (&operand, result) in operands.iter().zip(outcome.arguments[0].lanes(scalar)) {
            let (ideal, actual) = (estimate.ideal(scalar, operand), scalar.to_float(result));
            let is_unspecified =
                ideal != 0.0 && ideal.is_finite() && !scalar.is_normal(scalar.round(ideal / 2.0));
            let is_close = (actual / ideal - 1.0).abs() <= 0.5f64.powi(estimate.digits as i32);
            if !(is_unspecified || is_close || scalar.same(scalar.round(ideal), result)) {
                return Err(format!("{estimate:?} of {operand:#x} in {ty} is {actual}, not {ideal}"));
            }
        }
        Ok(())
    };
    let arguments = [Argument::from_lanes(scalar, operands.iter().copied())];
    assert_eq!(is_within_bound(&interpret(&function, &arguments).unwrap()), Ok(()));
    let [.., allocated] = stages(&function, target);
    let Some(loaded) = Loaded::new(&nc_backend::encode(&[allocated]).unwrap(), target) else { return };
    #[allow(unsafe_code)]
    // SAFETY: the interpreter has made the same call safely.
    let verdict = unsafe { loaded.check(&function.signature, &arguments, is_within_bound) };
    assert_eq!(verdict, Ok(()), "on {}", target.name);
}
