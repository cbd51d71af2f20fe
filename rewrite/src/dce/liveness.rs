//! Marks what is needed, working back from the status and from the ops that have effects.

use cranelift_entity::SecondaryMap;
use nc_analysis::Nesting;
use nc_dialects::{Arith, Control, Definition, Effect, Function, Kind, Memory, Op, OpData, Region, Value};

use super::unchanged::{Unchanged, never_runs};
use super::{Layout, kept};

#[derive(Default)]
pub(super) struct Liveness {
    pub ops: SecondaryMap<Op, bool>,
    pub values: SecondaryMap<Value, bool>,
}

impl Liveness {
    pub fn new(function: &Function, unchanged: &Unchanged) -> Liveness {
        let mut marker = Marker {
            function,
            unchanged,
            nesting: Nesting::new(function),
            live: Liveness::default(),
            pending: function[function.body].yields.clone(),
            scratch: SecondaryMap::new(),
            writers: SecondaryMap::new(),
        };
        marker.find_effects(function.body);
        while let Some(value) = marker.pending.pop() {
            marker.need_value(value);
        }
        marker.live
    }
}

struct Marker<'a> {
    function: &'a Function,
    unchanged: &'a Unchanged,
    nesting: Nesting<'a>,
    live: Liveness,
    pending: Vec<Value>,
    /// The scratch that an address points into.
    scratch: SecondaryMap<Value, Option<Value>>,
    /// The writes to each scratch, which matter only once something else needs its address.
    writers: SecondaryMap<Value, Vec<Op>>,
}

impl Marker<'_> {
    fn find_effects(&mut self, region: Region) {
        let function = self.function;
        for &op in &function[region].ops {
            let data = &function[op];
            self.follow_addresses(data);
            let writes_at_address =
                matches!(data.kind, Kind::Memory(Memory::Store | Memory::Write(_) | Memory::Scatter(_)));
            if writes_at_address && let Some(scratch) = self.scratch[data.operands[1]] {
                self.writers[scratch].push(op);
            } else if data.kind == Control::While.into()
                || matches!(data.kind.effect(), Effect::Writes | Effect::Fails)
                    && data.kind != Memory::Alloc.into()
            {
                self.need_op(op);
            } else if function.effect_of(data) == Effect::Environment {
                self.need_op(op);
                self.pending.extend_from_slice(&data.results);
            }
            if !never_runs(function, data) {
                data.regions.iter().for_each(|&inner| self.find_effects(inner));
            }
        }
        self.escape(&function[region].yields);
    }

    fn follow_addresses(&mut self, data: &OpData) {
        if matches!(data.kind, Kind::Memory(Memory::Alloc | Memory::Stack(_))) {
            self.scratch[data.results[0]] = Some(data.results[0]);
        } else if matches!(data.kind, Kind::Memory(Memory::View(_)) | Kind::Arith(Arith::Add)) {
            self.scratch[data.results[0]] = data.operands.iter().find_map(|&value| self.scratch[value]);
        } else if !matches!(data.kind, Kind::Memory(_)) {
            self.escape(&data.operands);
        }
    }

    /// Keeps the scratch behind addresses that go where they cannot be followed.
    fn escape(&mut self, values: &[Value]) {
        self.pending.extend(values.iter().filter_map(|&value| self.scratch[value]));
    }

    fn need_value(&mut self, value: Value) {
        let value = self.unchanged.original(value);
        if std::mem::replace(&mut self.live.values[value], true) {
            return;
        }
        for writer in std::mem::take(&mut self.writers[value]) {
            self.need_op(writer);
        }
        match self.function.definition(value) {
            Definition::Result(op, slot) => {
                self.need_op(op);
                self.pending.extend(self.function.handed_along(op).iter().map(|list| list[slot]));
            }
            Definition::Parameter(region, position) => {
                let Some(owner) = self.nesting.owner(region) else { return };
                let data = &self.function[owner];
                let slot = Layout::of(&data.kind).parameters.and_then(|first| position.checked_sub(first));
                self.pending.extend(slot.map(|slot| data.results[slot]));
            }
        }
    }

    /// Keeps an op, those around it, and whatever steers them.
    fn need_op(&mut self, op: Op) {
        let function = self.function;
        for op in std::iter::once(op).chain(self.nesting.enclosing(op)) {
            if std::mem::replace(&mut self.live.ops[op], true) {
                return;
            }
            let data = &function[op];
            if data.regions.is_empty() {
                self.pending.extend_from_slice(&data.operands);
                continue;
            }
            let (layout, none) = (Layout::of(&data.kind), vec![false; data.results.len()]);
            self.pending.extend(kept(&data.operands, layout.operands, &none));
            self.pending.extend(kept(&function[data.regions[0]].yields, layout.yields_of(0), &none));
            if data.kind == Control::Attempt.into() {
                self.pending.push(data.results[0]);
            }
        }
    }
}
