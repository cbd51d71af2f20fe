//! Which accesses among some ops are to memory that those ops change.

use std::collections::BTreeMap;

use nc_dialects::{Control, Effect, Function, Kind, Memory, Op, Space, Value};

/// A nest with more ops than this has enough to do as it stands, and would be slow to compile in several versions.
pub const MOST_OPS: usize = 600;

/// For each space that is stored to, the accesses that may touch it.
pub struct Writes(BTreeMap<Space, Vec<Op>>);

impl Writes {
    /// `ops` include those in regions.
    pub fn of(function: &Function, ops: &[Op]) -> Writes {
        let stores = ops.iter().filter(|&&op| function[op].kind == Memory::Store.into());
        let mut written = BTreeMap::new();
        for space in stores.filter_map(|&op| function.space(op)) {
            let shares = |&op: &Op| {
                function
                    .indexed_access(op)
                    .is_some_and(|(view, _)| function.view(view).space.may_overlap(space))
            };
            written.entry(space).or_insert_with(|| ops.iter().copied().filter(shares).collect());
        }
        Writes(written)
    }

    pub fn by_space(&self) -> impl Iterator<Item = &[Op]> {
        self.0.values().map(Vec::as_slice)
    }

    pub fn involve(&self, op: Op) -> bool {
        self.by_space().any(|accesses| accesses.contains(&op))
    }

    /// Whether an op may run again, or later, and give the same.
    pub fn can_repeat(&self, function: &Function, op: Op) -> bool {
        match function[op].kind {
            Kind::Arith(_) | Kind::Const(_) => can_move(function, op),
            Kind::Memory(Memory::Load) => !self.involve(op),
            _ => false,
        }
    }

    /// Each store with each access that may touch the same element, itself included.
    pub fn pairs<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = [Op; 2]> + 'a {
        let pairs =
            self.by_space().flat_map(|all| all.iter().flat_map(|&a| all.iter().map(move |&b| [a, b])));
        pairs.filter(|&[store, other]| {
            let [first, second] = [store, other].map(|op| function.view(view_of(function, op)));
            function[store].results.is_empty() && !first.is_beside(&second)
        })
    }
}

/// Whether nothing but dependences holds an op in its place among the iterations of a nest.
pub fn can_move(function: &Function, op: Op) -> bool {
    let data = &function[op];
    let is_counted =
        data.kind.is_watch() && function.watching.as_ref().is_some_and(|watching| !watching.checks.traps);
    !matches!(data.kind, Kind::Control(Control::While) | Kind::Memory(Memory::Alloc | Memory::View(_)))
        && (!matches!(function.effect_of(data), Effect::Fails | Effect::Environment) || is_counted)
        && !function.is_strict(data)
        && data.kind.threads().is_none()
}

pub fn view_of(function: &Function, access: Op) -> Value {
    function.indexed_access(access).expect("it is a load or a store").0
}

/// These ops and all in their regions, in program order.
pub fn within(function: &Function, ops: &[Op]) -> impl Iterator<Item = Op> {
    ops.iter().flat_map(move |&op| [op].into_iter().chain(function.ops_in(&function[op].regions)))
}

/// The same, unless they are too many to schedule.
pub fn few_within(function: &Function, ops: &[Op]) -> Option<Vec<Op>> {
    Some(within(function, ops).take(MOST_OPS + 1).collect::<Vec<Op>>()).filter(|all| all.len() <= MOST_OPS)
}
