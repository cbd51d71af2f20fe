//! Integer work in narrow lanes. None of it changes a value.
//!
//! Before loops are vectorised, `narrow` gives each op the least width at which it is exact. Afterwards, `totals`
//! lets neighbouring lanes of a reduction share an accumulator, and `spread` picks the order in which widened
//! lanes are held, and joins products into dot products. All ask the target what it has and what that costs.

mod distances;
mod narrow;
mod neighbours;
mod price;
mod shapes;
mod spread;
mod terms;
mod totals;

pub(crate) use distances::sums_byte_distances;
pub use narrow::narrow;
pub(crate) use neighbours::Neighbours;
pub use spread::spread;
pub use totals::totals;

use nc_dialects::{Arith, Function, Kind, Op, Scalar, Target, Value};

/// The operand and the result of an op that casts an integer to one of another width.
fn resizing(function: &Function, op: Op) -> Option<[Value; 2]> {
    let data = &function[op];
    let values = (data.kind == Kind::Arith(Arith::Cast)).then(|| [data.operands[0], data.results[0]])?;
    let [from, to] = values.map(|value| function.ty(value).scalar);
    (from.is_integer() && to.is_integer() && from.bits() != to.bits()).then_some(values)
}

/// Whether one row of the target's table does `op` on a register of these lanes.
fn has(target: &Target, op: Arith, scalar: Scalar) -> bool {
    let register = scalar.by(target.lanes(scalar.bytes()));
    target.instructions.cost(&op.into(), &[register; 2][..op.arity()], &[], Some(register)).is_some()
}
