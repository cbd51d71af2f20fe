//! The real numbers that traced constants stand for.

use std::sync::Arc;

use nc_dialects::{Argument, Function, Origin, Traced};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Real;
use crate::arithmetic::shorten;
use crate::evaluate::{Datum, call, operate};
use crate::functions::pi;
use crate::literal::Literal;
use crate::real::Rounded;
use crate::settle::{Arithmetic, LEAST_PRECISION, Number, Step, Stop, settle};

/// The digits that a constant is computed with, beyond those that are asked for.
const GUARD: usize = 64;

impl Real {
    /// The number that a constant stands for, to this many digits. NaN if it is undefined, or too hard to compute.
    pub fn of(constant: &Traced, precision: usize) -> Real {
        let found = Constants::default().settled(constant, precision, &mut (1 << 32));
        found.map_or(f64::NAN.into(), |rounded| rounded.value)
    }
}

/// What has been computed, by precision and address. Each entry keeps its key's address in use.
#[derive(Default)]
pub(crate) struct Constants {
    origins: FxHashMap<(usize, *const Origin), (Arc<Origin>, Number)>,
    runs: FxHashMap<(usize, *const Function), Run>,
}

type Run = (Arc<Function>, Step<Vec<Vec<Option<Number>>>>);

impl Constants {
    /// Each constant finds its own precision, so that one `sin(PI)` does not slow down a whole kernel.
    pub fn settled(&mut self, constant: &Traced, precision: usize, fuel: &mut u64) -> Step<Rounded> {
        let Some(origin) = &constant.origin else {
            return Ok(Rounded::exact(Real::from_bits(constant.scalar, constant.bits)));
        };
        settle(precision.max(LEAST_PRECISION) + GUARD, fuel, |arithmetic| {
            let number = self.compute(origin, constant, arithmetic)?;
            let rounded = shorten(&number.value, precision).exact_if(number.is_exact());
            if number.is_good_to(precision) { Ok(rounded) } else { Err(Stop::Unsettled) }
        })
    }

    /// Origins share their operands, and may form chains too long for recursion.
    fn compute(
        &mut self,
        root: &Arc<Origin>,
        constant: &Traced,
        arithmetic: &mut Arithmetic,
    ) -> Step<Number> {
        let precision = arithmetic.precision;
        let key = |origin: &Arc<Origin>| (precision, Arc::as_ptr(origin));
        let mut pending = vec![(root, constant)];
        while let Some(&(origin, constant)) = pending.last() {
            if self.origins.contains_key(&key(origin)) {
                pending.pop();
                continue;
            }
            let waiting = pending.len();
            if let Origin::Op { operands, .. } = &**origin {
                let traced = operands.iter().filter_map(|operand| Some((operand.origin.as_ref()?, operand)));
                pending.extend(traced.filter(|(origin, _)| !self.origins.contains_key(&key(origin))));
            }
            if pending.len() == waiting {
                let number = self.combine(origin, constant, arithmetic)?;
                self.origins.insert(key(origin), (origin.clone(), number));
            }
        }
        Ok(self.origins[&key(root)].1.clone())
    }

    /// The value of an origin whose operands have theirs.
    fn combine(&mut self, origin: &Origin, constant: &Traced, arithmetic: &mut Arithmetic) -> Step<Number> {
        let precision = arithmetic.precision;
        match origin {
            Origin::Literal(text) => {
                Ok(arithmetic.shade(Literal::parse(text).ok_or(Stop::Undefined)?.value(precision)))
            }
            Origin::Pi => Ok(arithmetic.shade(Rounded::inexact(pi(precision)))),
            Origin::Op { op, operands, .. } => {
                let datum = |operand: &Traced| match &operand.origin {
                    Some(origin) => Datum::Float(self.origins[&(precision, Arc::as_ptr(origin))].1.clone()),
                    None => Datum::new(operand.scalar, operand.bits),
                };
                let data: SmallVec<[Datum; 3]> = operands.iter().map(datum).collect();
                let from = operands.last().ok_or(Stop::Undefined)?.scalar;
                let data: SmallVec<[&Datum; 3]> = data.iter().collect();
                operate(*op, from, constant.scalar, &data, arithmetic)?.float().cloned()
            }
            Origin::Run { function, parameter, position } => {
                let key = (precision, Arc::as_ptr(function));
                if !self.runs.contains_key(&key) {
                    let arguments: Vec<Argument> =
                        function.signature.arguments(&[], |_| 0).ok_or(Stop::Undefined)?;
                    let arrays = match call(function, &arguments, self, arithmetic) {
                        Err(Stop::OutOfFuel) => return Err(Stop::OutOfFuel),
                        arrays => arrays,
                    };
                    self.runs.insert(key, (function.clone(), arrays));
                }
                let arrays = self.runs[&key].1.as_ref().map_err(|&stop| stop)?;
                let element = arrays.get(*parameter).and_then(|array| array.get(*position));
                Ok(element.ok_or(Stop::Undefined)?.clone().unwrap_or_else(|| Real::from(0.0).into()))
            }
        }
    }
}
