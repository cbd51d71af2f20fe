//! Every op, by family. Each variant's comment gives its operands, regions and results.

mod arith;
mod binades;
mod control;
mod estimates;
mod memory;
mod vector;

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::{FpModel, Provision, Type};

pub use arith::{Arith, ArithShape};
pub use binades::{can_scale, scale_operands, two_to};
pub use control::{
    Control, Demand, For, Ownership, Reliance, Shield, Status, combine_by_halving, partial_sums,
};
pub use estimates::Estimate;
pub use memory::{
    Access, Field, LIBRARY_FUNCTIONS, Memory, Space, Support, THREAD_FUNCTIONS, View, ViewParts,
};
pub use vector::{ANY_LANE, Vector};

/// What an op does, with its attributes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `() -> value`, with the bits of each lane.
    Const(Arc<[u64]>),
    Arith(Arith),
    Control(Control),
    Memory(Memory),
    Vector(Vector),
    /// The only kind in the machine dialect, and in no other.
    Machine(Box<crate::machine::Instruction>),
}

/// What an op does besides computing its results, leaving aside the ops in its regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing: it may run anywhere that its operands are known.
    None,
    /// Nothing, but it is only valid where it stands: it may be dropped, and not moved up.
    Pinned,
    /// It uses the floating-point environment, or watches an op: it is neither moved nor dropped.
    Environment,
    Reads,
    Writes,
    /// It may end the kernel with a status.
    Fails,
}

impl Kind {
    /// Whether the op's regions may run more than once.
    pub fn is_loop(&self) -> bool {
        matches!(
            self,
            Kind::Control(Control::For(_) | Control::Parallel(_) | Control::While | Control::Reduce(_))
        )
    }

    /// That of a `For`.
    pub fn demand(&self) -> Option<Demand> {
        if let Kind::Control(Control::For(form)) = self { Some(form.demand) } else { None }
    }

    pub fn is_watch(&self) -> bool {
        matches!(self, Kind::Control(Control::Watch(_)))
    }

    /// For a `parallel for`, or the `Parallel` that it has become, what its iterations own.
    pub fn threads(&self) -> Option<Ownership> {
        match *self {
            Kind::Control(Control::For(form)) => form.threads,
            Kind::Control(Control::Parallel(ownership)) => Some(ownership),
            _ => None,
        }
    }

    /// The effect, for any operands. [`Function::effect_of`](crate::Function::effect_of) looks at them too.
    pub fn effect(&self) -> Effect {
        match self {
            Kind::Const(_) | Kind::Vector(_) => Effect::None,
            Kind::Arith(Arith::Div | Arith::Rem) => Effect::Pinned,
            Kind::Arith(Arith::Pin)
            | Kind::Control(Control::Shield(_) | Control::Unshield | Control::Raised | Control::Watch(_)) => {
                Effect::Environment
            }
            Kind::Arith(_) => Effect::None,
            Kind::Control(Control::Check(_) | Control::Declare(_)) => Effect::Fails,
            Kind::Control(_) => Effect::Pinned,
            Kind::Memory(memory) => memory.effect(),
            Kind::Machine(instruction) => instruction.effect(),
        }
    }
}

impl crate::Function {
    /// The effect of an op, given its model and its operands.
    pub fn effect_of(&self, data: &crate::OpData) -> Effect {
        let result = data.results.first().map(|&value| self.ty(value));
        self.effect_under(data.model, &data.kind, &data.operands, result)
    }

    /// The statuses of the checks in these regions, and of their scratch.
    pub fn statuses_in(&self, regions: &[crate::Region]) -> BTreeSet<Status> {
        let status = |op: crate::Op| match self[op].kind {
            Kind::Control(Control::Check(status)) => Some(status),
            Kind::Memory(Memory::Alloc) => Some(Status::ALLOC),
            _ => None,
        };
        self.ops_in(regions).filter_map(status).collect()
    }

    /// Whether an op obeys the caller's rounding mode or has to raise its flags, and so must stay as it is.
    pub fn is_strict(&self, data: &crate::OpData) -> bool {
        let result = data.results.first().map(|&value| self.ty(value));
        data.model.is_strict() && self.uses_environment(&data.kind, &data.operands, result)
    }

    pub(crate) fn effect_under(
        &self,
        model: FpModel,
        kind: &Kind,
        operands: &[crate::Value],
        result: Option<Type>,
    ) -> Effect {
        if !(model.is_strict() && self.uses_environment(kind, operands, result)) {
            self.effect(kind, operands)
        } else if model.has(Provision::Flags) {
            Effect::Environment
        } else {
            Effect::Pinned
        }
    }

    fn uses_environment(&self, kind: &Kind, operands: &[crate::Value], result: Option<Type>) -> bool {
        match (kind, operands.last().zip(result)) {
            (Kind::Arith(op), Some((&last, to))) => op.uses_environment(self.ty(last).scalar, to.scalar),
            _ => matches!(kind, Kind::Control(Control::Reduce(_))),
        }
    }

    /// The effect under a model that is not strict. Only a division that may be by integer zero is pinned.
    fn effect(&self, kind: &Kind, operands: &[crate::Value]) -> Effect {
        let safe_divisor = |divisor| {
            self.ty(divisor).scalar.is_real()
                || self.constant(divisor).is_some_and(|lanes| !lanes.contains(&0))
        };
        if matches!(kind, Kind::Arith(Arith::Div | Arith::Rem)) && safe_divisor(operands[1]) {
            Effect::None
        } else {
            kind.effect()
        }
    }
}

macro_rules! families {
    ($($family:ident),*) => {$(
        impl From<$family> for Kind {
            fn from(op: $family) -> Kind {
                Kind::$family(op)
            }
        }
    )*};
}
families!(Arith, Control, Memory, Vector);
