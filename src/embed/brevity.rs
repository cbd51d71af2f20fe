//! Tells the calls that are sure to be over soon, for which a caller need not give up its locks.

use nc_dialects::{Arith, Control, Function, Kind, ParameterType, Region, Value};
use rustc_hash::FxHashMap;

/// Well within the 5 ms for which Python lets a thread run.
const MOST_OPS: u64 = 200_000;

/// For a kernel on which no pass has run: a limit on all its sizes, within which it is brief whatever its data.
pub fn brief_up_to(kernel: &Function) -> Option<i64> {
    let parameters = kernel[kernel.body].parameters.iter().zip(&kernel.signature.parameters);
    let sizes =
        parameters.filter(|(_, parameter)| parameter.ty == ParameterType::Size).map(|(&size, _)| size);
    let is_brief = |&limit: &i64| {
        let mut magnitudes = sizes.clone().map(|size| (size, limit as u64)).collect();
        most_ops(kernel, kernel.body, &mut magnitudes).is_some_and(|ops| ops <= MOST_OPS)
    };
    [4096, 256, 16].into_iter().find(is_brief)
}

/// `magnitudes` has a bound on each integer for which there is one.
fn most_ops(kernel: &Function, region: Region, magnitudes: &mut FxHashMap<Value, u64>) -> Option<u64> {
    kernel[region].ops.iter().try_fold(0_u64, |total, &op| {
        let data = &kernel[op];
        let of = |position: usize| magnitudes.get(data.operands.get(position)?).copied();
        let (mut trips, mut own) = (1, None);
        match data.kind {
            Kind::Const(_) => own = kernel.integer(data.results[0]).map(i64::unsigned_abs),
            Kind::Arith(Arith::Add | Arith::Sub | Arith::Min | Arith::Max) => {
                own = of(0).zip(of(1)).and_then(|(a, b)| a.checked_add(b))
            }
            Kind::Arith(Arith::Mul) => own = of(0).zip(of(1)).and_then(|(a, b)| a.checked_mul(b)),
            Kind::Arith(Arith::Div | Arith::Rem) => own = of(0),
            Kind::Control(Control::While) => return None,
            Kind::Control(Control::For(_)) => trips = of(0)?.checked_add(of(1)?)?,
            Kind::Control(Control::Reduce(_)) => {
                trips =
                    (0..data.operands.len()).try_fold(1_u64, |all, axis| all.checked_mul(of(axis)?.max(1)))?
            }
            _ => {}
        }
        let is_index = |value: &&Value| kernel.ty(**value) == nc_dialects::Type::I64;
        magnitudes.extend(data.results.first().filter(is_index).copied().zip(own));
        data.regions.iter().try_fold(total.checked_add(1)?, |total, &inner| {
            magnitudes.extend(kernel[inner].parameters.first().map(|&index| (index, trips)));
            total.checked_add((most_ops(kernel, inner, magnitudes)? + 1).checked_mul(trips)?)
        })
    })
}

#[cfg(test)]
mod tests {
    use crate::{Options, Program};

    #[test]
    fn only_work_that_the_sizes_bound_is_brief() {
        for (body, limit) in [
            ("x[..] *= t;", Some(4096)),
            ("for i in 0..n, j in 0..i, k in 0..n { x[i] += x[j] * x[k]; }", Some(16)),
            ("for i in 0..count { x[..] *= t; }", None),
            ("for i in 0..100000000 { x[..] *= t; }", None),
            ("while x[0] < t { x[0] += 1.0; }", None),
        ] {
            let source = format!("kernel k(n: size, count: i64, t: f64, x: mut [f64; n]) {{ {body} }}");
            let program = Program::from_source("k.nc".as_ref(), &source, &Options::default()).unwrap();
            assert_eq!(super::brief_up_to(&program.module.kernels[0]), limit, "{body}");
        }
    }
}
