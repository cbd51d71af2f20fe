//! Converts arguments between the types that the source gives its parameters and those that tuning has.

use nc_dialects::{Argument, Element, Mode, Outcome, ParameterType, Scalar, Signature};

/// The signature that the source has.
pub fn as_written(tuned: &Signature) -> Signature {
    let mut signature = tuned.clone();
    for (position, written) in std::mem::take(&mut signature.retyped) {
        if let ParameterType::Data { element: Element::Scalar(scalar) | Element::Complex(scalar), .. } =
            &mut signature.parameters[position].ty
        {
            *scalar = written;
        }
    }
    signature
}

/// Makes a call of a tuned kernel with arguments, and an outcome, in the types of the source.
pub fn as_tuned<E>(
    tuned: &Signature,
    arguments: &[Argument],
    call: impl FnOnce(&[Argument]) -> Result<Outcome, E>,
) -> Result<Outcome, E> {
    if tuned.retyped.is_empty() {
        return call(arguments);
    }
    let passed = tuned_arguments(tuned, arguments);
    let mut outcome = call(&passed)?;
    for (&position, &written) in &tuned.retyped {
        let scalar = tuned.parameters[position].lane_type();
        let [before, after] = [&passed, &outcome.arguments].map(|all| all[position].lanes(scalar));
        // What has not changed keeps all its digits.
        let lane = |((old, new), own)| {
            if old == new && tuned.parameters[position].mode != Mode::Out {
                own
            } else {
                converted(new, scalar, written)
            }
        };
        let lanes = before.into_iter().zip(after).zip(arguments[position].lanes(written)).map(lane);
        outcome.arguments[position] = match &arguments[position] {
            Argument::Buffer(_) => Argument::from_lanes(written, lanes),
            other => other.clone(),
        };
    }
    Ok(outcome)
}

pub fn tuned_arguments(tuned: &Signature, arguments: &[Argument]) -> Vec<Argument> {
    let mut passed = arguments.to_vec();
    for (&position, &written) in &tuned.retyped {
        let scalar = tuned.parameters[position].lane_type();
        let lanes =
            arguments[position].lanes(written).into_iter().map(|bits| converted(bits, written, scalar));
        passed[position] = match &arguments[position] {
            Argument::Scalar(_) | Argument::Buffer(_) if tuned.parameters[position].by_value().is_none() => {
                Argument::from_lanes(scalar, lanes)
            }
            Argument::Scalar(_) | Argument::Buffer(_) => Argument::Scalar(lanes.sum()),
            pointer => pointer.clone(),
        };
    }
    passed
}

/// A NaN becomes the lowest fixed-point value, which is outside every range that tuning has made a format for.
fn converted(bits: u64, from: Scalar, to: Scalar) -> u64 {
    to.round(if from.is_nan(bits) && to.is_fixed() { f64::NEG_INFINITY } else { from.to_float(bits) })
}
