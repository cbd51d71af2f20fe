//! Regions that no op owns, kept to be copied to wherever their values are needed.

use nc_dialects::{Control, Effect, Kind, Memory, Op, Region, RegionRole, Value};
use rustc_hash::FxHashMap;

use super::Lowering;
use super::memory::Reader;
use super::value::Parts;

/// The body of a comprehension.
pub struct Template {
    /// Given the comprehension's own indices, and then the variables that the body changes, it runs the
    /// body and yields those variables.
    pub outer: Region,
    /// It stands at the end of `outer`. Given the indices of the body's value, it yields that element.
    pub inner: Region,
    pub weight: usize,
    pub dear: bool,
    pub is_watched: bool,
}

/// One copy of a region in progress.
#[derive(Default)]
pub struct Instance {
    values: FxHashMap<Value, Value>,
    /// Leaves the checks out, because they have been made already.
    unchecked: bool,
    reader: Option<Reader>,
}

impl Instance {
    pub fn get(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| *self.values.get(value).unwrap_or(value)).collect()
    }
}

impl Lowering<'_> {
    /// One element of a comprehension whose body changes nothing.
    pub(super) fn instantiate(
        &mut self,
        template: &Template,
        indices: &[Value],
        reader: Option<Reader>,
    ) -> Parts {
        let mut instance = Instance { unchecked: true, reader, ..Instance::default() };
        let (outer, inner) = indices.split_at(self.builder[template.outer].parameters.len());
        self.replay(template.outer, outer, &mut instance);
        Parts::of(&self.replay(template.inner, inner, &mut instance))
    }

    /// Whether running `region` where it was not asked for would do no harm.
    pub(super) fn is_speculable(&self, region: Region) -> bool {
        let is_pure = |&op: &Op| self.builder.effect_of(&self.builder[op]) == Effect::None;
        self.builder[region].ops.iter().all(is_pure)
    }

    /// Adds the ops of a closed region to the open one, and gives what it yields.
    pub(super) fn replay(
        &mut self,
        region: Region,
        arguments: &[Value],
        instance: &mut Instance,
    ) -> Vec<Value> {
        let region = self.builder[region].clone();
        self.spend(region.ops.len()).ok();
        instance.values.extend(region.parameters.into_iter().zip(arguments.iter().copied()));
        let outer = (self.builder.span, self.builder.model);
        region.ops.into_iter().for_each(|op| self.replay_op(op, instance));
        (self.builder.span, self.builder.model) = outer;
        instance.get(&region.yields)
    }

    fn replay_op(&mut self, op: Op, instance: &mut Instance) {
        let data = self.builder[op].clone();
        (self.builder.span, self.builder.model) = (data.span, data.model);
        let (operands, types) = (instance.get(&data.operands), self.builder.types(&data.results));
        let results = match (&data.kind, &types[..]) {
            (Kind::Control(Control::Check(_)), _) if instance.unchecked => Vec::new(),
            (kind, _) if kind.is_watch() && !self.walk.watcher.is_on() => Vec::new(),
            (Kind::Memory(Memory::Load), _) => vec![self.load(operands[0], &operands[1..], instance.reader)],
            (Kind::Control(Control::If), _) if let Some(condition) = self.builder.integer(operands[0]) => {
                self.replay(data.regions[usize::from(condition == 0)], &[], instance)
            }
            (kind, _) if !data.regions.is_empty() => {
                let role = if kind.is_loop() { RegionRole::Loop } else { RegionRole::Once };
                let copy = |&region: &Region| {
                    self.walk.memory.forget();
                    let parameters = self.open(role, &self.builder.types(&self.builder[region].parameters));
                    let yields = self.replay(region, &parameters, instance);
                    self.close(&yields)
                };
                let regions: Vec<Region> = data.regions.iter().map(copy).collect();
                self.builder.push_with_regions(data.kind, &operands, &regions, &types)
            }
            (_, &[ty]) => vec![self.builder.value(data.kind, &operands, ty)],
            _ => {
                if data.kind.effect() == Effect::Writes {
                    self.walk.memory.forget();
                }
                self.builder.statement(data.kind, &operands);
                Vec::new()
            }
        };
        instance.values.extend(data.results.into_iter().zip(results));
    }

    /// `value`, from a copy of as much of a closed region as leads up to it. `None` if that writes anything.
    pub(super) fn rehearse(&mut self, value: Value, region: Region) -> Option<Value> {
        let mut ops = self.builder[region].ops.clone();
        ops.truncate(ops.iter().position(|&op| self.builder[op].results.contains(&value))? + 1);
        let inner = ops
            .iter()
            .flat_map(|&op| &self.builder[op].regions)
            .flat_map(|&inner| self.builder.ops_within(inner));
        if inner.chain(ops.iter().copied()).any(|op| self.builder[op].kind.effect() == Effect::Writes) {
            return None;
        }
        self.spend(ops.len()).ok()?;
        let (mut instance, outer) = (Instance::default(), (self.builder.span, self.builder.model));
        self.unwatched(|this| ops.into_iter().for_each(|op| this.replay_op(op, &mut instance)));
        (self.builder.span, self.builder.model) = outer;
        Some(instance.get(&[value])[0])
    }

    /// `value`, computed outside a closed region that may hold it. `None` if it depends on a parameter of
    /// the region, or on an op that cannot move.
    pub(super) fn hoist(&mut self, value: Value, region: Region) -> Option<Value> {
        let region = self.builder[region].clone();
        let mut inside: FxHashMap<Value, Option<Value>> =
            region.parameters.iter().map(|&parameter| (parameter, None)).collect();
        for op in region.ops {
            let data = self.builder[op].clone();
            let outside = |operand: &Value| inside.get(operand).copied().unwrap_or(Some(*operand));
            let operands: Option<Vec<Value>> = data.operands.iter().map(outside).collect();
            // Ops that turn out not to be needed are dead code.
            let moved = operands
                .filter(|_| self.builder.effect_of(&data) == Effect::None)
                .map(|operands| self.builder.value(data.kind, &operands, self.builder.ty(data.results[0])));
            inside.extend(data.results.iter().map(|&result| (result, moved)));
        }
        inside.get(&value).copied().unwrap_or(Some(value))
    }
}
