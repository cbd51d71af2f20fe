//! All that may decide how an op is expanded.

use std::sync::Arc;

use nc_dialects::{Arith, Builder, Function, Kind, Op, Scalar, Type, Value, Vector};
use smallvec::SmallVec;

use super::half::held;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub kind: Kind,
    pub operands: SmallVec<[(Type, Form); 3]>,
    pub result: Option<Type>,
}

/// What is known of an operand's value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Unknown,
    Constant(Arc<[u64]>),
    /// The mask of a loop's tail.
    FirstLanes,
    /// The count of a shift that is the same in all lanes, though not a constant.
    SplatCount,
    /// A factor that was cast from this integer type.
    Extended(Scalar),
}

impl Site {
    pub fn new(function: &Function, kind: &Kind, operands: &[Value], result: Option<Type>) -> Site {
        let is_count = |value| matches!(kind, Kind::Arith(Arith::Shl | Arith::Shr)) && value == operands[1];
        let form = |value| match function.producer(value).map(|op| &op.kind) {
            Some(Kind::Const(lanes)) => Form::Constant(lanes.clone()),
            Some(Kind::Vector(Vector::FirstLanes)) if matches!(kind, Kind::Memory(_)) => Form::FirstLanes,
            Some(Kind::Vector(Vector::Splat)) if is_count(value) => Form::SplatCount,
            _ if *kind == Arith::Mul.into() => {
                original_integer(function, value).map_or(Form::Unknown, Form::Extended)
            }
            _ => Form::Unknown,
        };
        let operands = operands.iter().map(|&value| (function.ty(value), form(value))).collect();
        Site { kind: kind.clone(), operands, result }
    }

    pub fn of(function: &Function, op: Op) -> Site {
        let data = &function[op];
        Site::new(function, &data.kind, &data.operands, data.results.first().map(|&value| function.ty(value)))
    }

    /// The site with the types that hold its values.
    pub fn held(&self) -> Site {
        let operands = self.operands.iter().map(|(ty, form)| (held(*ty), form.clone())).collect();
        Site { kind: self.kind.clone(), operands, result: self.result.map(held) }
    }

    /// Operands on which to try a rule, with new parameters for whatever is unknown.
    pub fn stand_ins(&self, builder: &mut Builder) -> Vec<Value> {
        let stand_in = |(ty, form): &(Type, Form)| match form {
            Form::Unknown | Form::Extended(_) => builder.add_parameter(*ty),
            Form::Constant(lanes) => builder.lanes(ty.scalar, lanes.clone()),
            Form::SplatCount => {
                let count = builder.add_parameter(ty.scalar.into());
                builder.splat(count, ty.lanes)
            }
            Form::FirstLanes => {
                let count = builder.add_parameter(Type::I64);
                builder.value(Vector::FirstLanes, &[count], *ty)
            }
        };
        self.operands.iter().map(stand_in).collect()
    }

    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.operands.iter().map(|(ty, _)| *ty).chain(self.result)
    }

    pub fn lanes(&self) -> u32 {
        self.types().map(|ty| ty.lanes).max().unwrap_or(1)
    }
}

/// The integer type that the lanes of `value` were cast from.
fn original_integer(function: &Function, value: Value) -> Option<Scalar> {
    let lane = function.operands_of(value, Vector::Splat).map_or(value, |scalar| scalar[0]);
    Some(function.ty(function.operands_of(lane, Arith::Cast)?[0]).scalar).filter(|scalar| scalar.is_integer())
}

impl Form {
    /// The constant to tell the target of. A count that is a splat goes wherever a constant one does.
    pub fn uniform(&self) -> Option<u64> {
        match self {
            Form::Constant(lanes) => lanes.iter().all(|&lane| lane == lanes[0]).then_some(lanes[0]),
            Form::SplatCount => Some(1),
            Form::Unknown | Form::FirstLanes | Form::Extended(_) => None,
        }
    }
}
