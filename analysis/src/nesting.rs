//! Where each op stands: what encloses it, and what comes before it.

use cranelift_entity::SecondaryMap;
use nc_dialects::{Definition, Function, Memory, Op, Ownership, Region, Value};

use crate::Poly;

/// A point in a walk of the function that counts one on entering and on leaving each op and region.
pub(crate) type Tick = u32;

#[derive(Clone, Copy, Default)]
pub(crate) struct Visit {
    pub enter: Tick,
    pub leave: Tick,
}

/// The tree of a function's ops, for questions that look outwards.
pub struct Nesting<'f> {
    function: &'f Function,
    ops: SecondaryMap<Op, (Visit, Option<Op>)>,
    regions: SecondaryMap<Region, (Visit, Option<Op>)>,
}

impl<'f> Nesting<'f> {
    pub fn new(function: &'f Function) -> Nesting<'f> {
        let ops = SecondaryMap::with_capacity(function.op_count());
        let mut nesting = Nesting { function, ops, regions: SecondaryMap::new() };
        nesting.walk(function.body, None, 0);
        nesting
    }

    /// Numbers a region from `enter` on, and returns the first tick after it.
    fn walk(&mut self, region: Region, owner: Option<Op>, enter: Tick) -> Tick {
        let function = self.function;
        let mut next = enter + 1;
        for &op in &function[region].ops {
            let inside = function[op].regions.iter();
            let leave = inside.fold(next + 1, |tick, &inner| self.walk(inner, Some(op), tick));
            self.ops[op] = (Visit { enter: next, leave }, owner);
            next = leave + 1;
        }
        self.regions[region] = (Visit { enter, leave: next }, owner);
        next + 1
    }

    /// The region that lists `op`.
    pub fn region(&self, op: Op) -> Region {
        let (visit, owner) = self.ops[op];
        let holds = |region: &Region| visit.leave < self.regions[*region].0.leave;
        owner
            .and_then(|owner| self.function[owner].regions.iter().copied().find(holds))
            .unwrap_or(self.function.body)
    }

    /// The op that owns `region`, unless that is the kernel's body.
    pub fn owner(&self, region: Region) -> Option<Op> {
        self.regions[region].1
    }

    /// The ops that hold `op` in their regions, innermost first.
    pub fn enclosing(&self, op: Op) -> impl Iterator<Item = Op> {
        std::iter::successors(self.ops[op].1, |&outer| self.ops[outer].1)
    }

    /// The nearest loop that holds `op` in its regions.
    pub fn innermost_loop(&self, op: Op) -> Option<Op> {
        self.enclosing(op).find(|&outer| self.function[outer].kind.is_loop())
    }

    /// The loop around `op` that runs on threads, if there is one.
    pub fn threaded(&self, op: Op) -> Option<Op> {
        self.enclosing(op).find(|&outer| self.function[outer].kind.threads().is_some())
    }

    /// How much of the array that an access is to no other thread writes.
    pub fn ownership(&self, access: Op) -> Ownership {
        let shared = self.threaded(access).filter(|&looped| !self.is_to_scratch_of(looped, access));
        shared.and_then(|looped| self.function[looped].kind.threads()).unwrap_or(Ownership::Rows)
    }

    /// Whether an access is to scratch that each iteration of a loop makes anew.
    pub fn is_to_scratch_of(&self, looped: Op, access: Op) -> bool {
        self.function.indexed_access(access).is_some_and(|(view, _)| {
            let address = self.function.view(view).address;
            self.defines(looped, address) && self.function.operands_of(address, Memory::Alloc).is_some()
        })
    }

    /// Whether `inner` is somewhere in the regions of `outer`.
    pub fn contains(&self, outer: Op, inner: Op) -> bool {
        self.is_during(outer, self.visit(inner).enter)
    }

    /// Whether `value` is defined in the regions of `outer`, so that it may vary if that is a loop.
    pub fn defines(&self, outer: Op, value: Value) -> bool {
        self.is_during(outer, self.defined_at(value))
    }

    /// Whether `poly` has the same value throughout the regions of `outer`.
    pub fn is_invariant(&self, outer: Op, poly: &Poly) -> bool {
        !poly.symbols().any(|symbol| self.defines(outer, symbol))
    }

    /// Whether `first` is written before `second`.
    pub fn precedes(&self, first: Op, second: Op) -> bool {
        self.visit(first).enter < self.visit(second).enter
    }

    fn is_during(&self, op: Op, tick: Tick) -> bool {
        self.visit(op).enter < tick && tick < self.visit(op).leave
    }

    pub(crate) fn visit(&self, op: Op) -> Visit {
        self.ops[op].0
    }

    pub(crate) fn region_visit(&self, region: Region) -> Visit {
        self.regions[region].0
    }

    pub(crate) fn defined_at(&self, value: Value) -> Tick {
        match self.function.definition(value) {
            Definition::Result(op, _) => self.visit(op).leave,
            Definition::Parameter(region, _) => self.region_visit(region).enter,
        }
    }
}
