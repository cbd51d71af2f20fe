//! Where a vector instruction runs and how long it takes, in round figures that only guide the order.

use nc_dialects::machine::{Class, Instruction, Role, Touch};

#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub pipe: Pipe,
    /// The cycles from its operands to its result.
    pub latency: usize,
}

/// A kind of execution unit.
#[derive(Clone, Copy)]
pub(crate) enum Pipe {
    Any,
    Add,
    Multiply,
    Divide,
    Shuffle,
    Store,
}

/// The starts of some mnemonics, with their pipe and latency.
pub(crate) type Row = (&'static [&'static str], Pipe, usize);

impl Timing {
    /// By the first row that `name` starts like. `None` for an instruction that reads no vector or mask.
    pub fn look_up(rows: &[Row], name: &str, instruction: &Instruction) -> Option<Timing> {
        let mut reads_vector = false;
        instruction.for_each_register(|register, role| {
            reads_vector |= role != Role::Def && register.class != Class::General
        });
        let (pipe, latency) = if instruction.address().is_some_and(|address| address.touch == Touch::Write) {
            (Pipe::Store, 0)
        } else {
            let row = rows.iter().find(|(starts, ..)| starts.iter().any(|start| name.starts_with(start)));
            row.map_or((Pipe::Any, 2), |&(_, pipe, latency)| (pipe, latency))
        };
        reads_vector.then_some(Timing { pipe, latency })
    }
}

impl Pipe {
    pub const COUNT: usize = Pipe::Store as usize + 1;

    /// The cycles from one of its instructions to the next.
    pub fn interval(self) -> f32 {
        match self {
            Pipe::Any => 0.25,
            Pipe::Add | Pipe::Multiply | Pipe::Shuffle => 0.5,
            Pipe::Store => 1.0,
            Pipe::Divide => 4.0,
        }
    }
}
