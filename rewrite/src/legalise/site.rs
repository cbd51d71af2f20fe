//! All that may decide how an op is expanded.

use std::sync::Arc;

use nc_dialects::{Builder, Function, Kind, Op, Type, Value, Vector};
use smallvec::SmallVec;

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
}

impl Site {
    pub fn new(function: &Function, kind: &Kind, operands: &[Value], result: Option<Type>) -> Site {
        let form = |value| match function.producer(value).map(|op| &op.kind) {
            Some(Kind::Const(lanes)) => Form::Constant(lanes.clone()),
            Some(Kind::Vector(Vector::FirstLanes)) if matches!(kind, Kind::Memory(_)) => Form::FirstLanes,
            _ => Form::Unknown,
        };
        let operands = operands.iter().map(|&value| (function.ty(value), form(value))).collect();
        Site { kind: kind.clone(), operands, result }
    }

    pub fn of(function: &Function, op: Op) -> Site {
        let data = &function[op];
        Site::new(function, &data.kind, &data.operands, data.results.first().map(|&value| function.ty(value)))
    }

    /// Operands on which to try a rule, with new parameters for whatever is unknown.
    pub fn stand_ins(&self, builder: &mut Builder) -> Vec<Value> {
        let stand_in = |(ty, form): &(Type, Form)| match form {
            Form::Unknown => builder.add_parameter(*ty),
            Form::Constant(lanes) => builder.lanes(ty.scalar, lanes.clone()),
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

impl Form {
    pub fn uniform(&self) -> Option<u64> {
        let Form::Constant(lanes) = self else { return None };
        lanes.iter().all(|&lane| lane == lanes[0]).then_some(lanes[0])
    }
}
