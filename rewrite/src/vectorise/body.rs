//! What the vectoriser learns about a loop before it picks a schedule: which values differ from lane
//! to lane, how memory is reached, and what stands in the way.

use nc_analysis::{Facts, Interval, Poly};
use nc_dialects::{
    Arith, Control, Definition, Demand, Effect, Function, Kind, Memory, Obstacle, Op, Region, Scalar, Target,
    Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::{Accesses, Pattern};
use super::compress::Compressed;
use super::gaps::{Gap, gaps};
use super::indices::{self, IndexTest};
use super::loops::{can_sum_in_lanes, is_lock_step};
use super::obstacles::{lanes_allowed, supported_ops};
use super::rare::is_rare;
use super::reductions::{self, Reduction};
use super::scans::Scan;
use super::systems::System;
use super::variation::spread_variation;

/// The body of an innermost `For`, or of the last axis of a `Reduce`.
pub struct Body<'f> {
    pub function: &'f Function,
    pub op: Op,
    pub region: Region,
    /// The index whose consecutive values go in the lanes.
    pub index: Value,
    /// Every op of the region, those in branches too.
    pub ops: Vec<Op>,
    /// The carried values are these, and then the scans.
    pub reductions: Vec<Reduction>,
    pub scans: Vec<Scan>,
    /// The scans that feed each other, or themselves by more than a running total does.
    pub systems: Vec<System>,
    /// What a strip gives in lanes, apart from the scans.
    pub outputs: Vec<Value>,
    pub accesses: Accesses,
    /// The most iterations that the dependences let run together.
    pub max_lanes: u32,
    varying: FxHashSet<Value>,
    /// The varying values that are needed in lanes, and not just to find an address.
    widened: FxHashSet<Value>,
    progressions: FxHashMap<Value, Progression>,
    /// The index and the extent of each test that needs no 64-bit lanes.
    pub narrow_bounds: FxHashMap<Op, [Value; 2]>,
    pub index_tests: FxHashMap<Op, IndexTest>,
    /// The ops that run in scalars, for each lane apart.
    pub apart: FxHashSet<Op>,
    pub compressed: FxHashMap<Op, Compressed>,
    /// What has to be wide enough for any iterations to run together.
    pub gaps: Vec<Gap>,
}

/// A number that grows by a constant from each lane to the next, so one addition gives all lanes.
pub struct Progression {
    pub poly: Poly,
    pub step: i64,
}

impl<'f> Body<'f> {
    pub fn of(function: &'f Function, facts: &Facts, op: Op) -> Result<Body<'f>, Obstacle> {
        let body = Body::new(function, facts, op, supported_ops(function, op, false)?, None)?;
        Ok(Body { max_lanes: lanes_allowed(function, facts, op)?, ..body })
    }

    /// For an innermost `For` that runs by itself, and so may have a test before it.
    pub fn for_target(facts: &'f Facts, op: Op, target: &Target) -> Result<Body<'f>, Obstacle> {
        let function = facts.function();
        let mut body = Body::new(function, facts, op, supported_ops(function, op, false)?, None)?;
        match lanes_allowed(function, facts, op) {
            Ok(lanes) => body.max_lanes = lanes,
            Err(obstacle) => body.gaps = gaps(facts, op).filter(|gaps| !gaps.is_empty()).ok_or(obstacle)?,
        }
        body.compressed = body.compressed_stores(facts, target);
        if !body.compressed.is_empty() {
            body.widen_outputs(facts);
        }
        Ok(body)
    }

    /// For a `For` without effects, of which only some values that no carried one has a say in are wanted.
    pub fn computing(
        function: &'f Function,
        facts: &Facts,
        op: Op,
        wanted: Vec<Value>,
    ) -> Result<Body<'f>, Obstacle> {
        Body::new(function, facts, op, function.ops_within(function[op].regions[0]), Some(wanted))
    }

    /// For a `For` whose lanes are to run the loops inside it. Whether they may run together is not asked.
    pub fn around_loops(function: &'f Function, facts: &Facts, op: Op) -> Result<Body<'f>, Obstacle> {
        let body = Body::new(function, facts, op, supported_ops(function, op, true)?, None)?;
        let is_masked = |&inner: &Op| function[inner].kind.is_loop() && !body.is_lock_step(inner);
        let is_check = |&inner: &Op| matches!(function[inner].kind, Kind::Control(Control::Check(_)));
        let is_unbounded = |&inner: &Op| function[inner].kind == Control::While.into();
        let is_shared_out = |&inner: &Op| match (function.indexed_access(inner), &function[inner].kind) {
            (Some((view, indices)), _) if body.varies(view) => {
                indices.iter().any(|&index| body.varies(index))
                    || !matches!(body.accesses.pattern(inner), Some(Pattern::Private { .. }))
            }
            (_, Kind::Memory(Memory::Alloc)) => body.varies(function[inner].operands[0]),
            (_, Kind::Memory(Memory::View(_))) => {
                body.varies(function[inner].results[0])
                    && function.operands_of(function[inner].operands[0], Memory::Alloc).is_none()
            }
            _ => false,
        };
        // A lane that never leaves a loop holds the others back from what follows it, but not from its own checks.
        let nesting = facts.nesting();
        let holds_back = |looped: Op, check: Op| {
            let mut around = nesting.enclosing(looped).take_while(|&outer| outer != op);
            !nesting.contains(looped, check) && nesting.precedes(looped, check)
                || around.any(|outer| function[outer].kind.is_loop() && nesting.contains(outer, check))
        };
        let mut endless = body.ops.iter().filter(|op| is_unbounded(op) && is_masked(op));
        if endless.any(|&looped| body.ops.iter().any(|op| is_check(op) && holds_back(looped, *op))) {
            return Err(Obstacle::at(
                function,
                op,
                "one lane could loop for ever where an earlier one fails",
            ));
        } else if let Some(&inner) = body.ops.iter().find(|&&op| !can_sum_in_lanes(&body, op)) {
            return Err(Obstacle::at(function, inner, "a sum in it has several axes, or differs in length"));
        } else if let Some(&inner) = body.ops.iter().find(|op| is_shared_out(op)) {
            return Err(Obstacle::at(function, inner, "its iterations use their scratch arrays differently"));
        }
        Ok(body)
    }

    fn new(
        function: &'f Function,
        facts: &Facts,
        op: Op,
        ops: Vec<Op>,
        wanted: Option<Vec<Value>>,
    ) -> Result<Body<'f>, Obstacle> {
        let region = function[op].regions[0];
        let parameters = &function[region].parameters;
        let is_for = matches!(function[op].kind, Kind::Control(Control::For(_)));
        let (index, carried) = if is_for {
            (parameters[0], &parameters[1..])
        } else {
            (parameters[parameters.len() - 1], &[][..])
        };
        let (reductions, (scans, systems)) = if wanted.is_some() {
            Default::default()
        } else {
            reductions::all(function, op, &ops, carried.len())?
        };
        let yields = &function[region].yields;
        let outputs = wanted.unwrap_or_else(|| yields[..yields.len() - scans.len()].to_vec());
        let mut varying: FxHashSet<Value> = carried.iter().copied().chain([index]).collect();
        spread_variation(function, region, &mut varying);
        let accesses = Accesses::of(function, facts, region, index, &varying);
        let (widened, progressions, narrow_bounds) = Default::default();
        let mut body = Body {
            function,
            op,
            region,
            index,
            ops,
            reductions,
            scans,
            systems,
            outputs,
            accesses,
            max_lanes: u32::MAX,
            varying,
            widened,
            progressions,
            narrow_bounds,
            apart: FxHashSet::default(),
            compressed: FxHashMap::default(),
            index_tests: FxHashMap::default(),
            gaps: Vec::new(),
        };
        body.widen_outputs(facts);
        Ok(body)
    }

    /// The same loop, if it has gathers or scatters that each lane can do apart.
    pub fn with_indices_apart(&self, facts: &Facts) -> Option<Body<'f>> {
        let mut body =
            Body { apart: self.indexing_ops(facts)?, ..Body::of(self.function, facts, self.op).ok()? };
        body.widen_outputs(facts);
        Some(body)
    }

    fn widen_outputs(&mut self, facts: &Facts) {
        (self.progressions, self.narrow_bounds, self.index_tests) = Default::default();
        self.widened = self.outputs.iter().copied().collect();
        self.widened.extend(self.scanned().collect::<Vec<Value>>());
        self.find_widened(facts, self.region);
    }

    /// The next values of the scans, but for the tallies that may need no lanes.
    fn scanned(&self) -> impl Iterator<Item = Value> {
        let is_tally = |position: usize| self.compressed.values().any(|store| store.scan == position);
        self.scans
            .iter()
            .enumerate()
            .filter(move |&(position, _)| !is_tally(position))
            .map(|(_, scan)| scan.next)
    }

    /// The nest of this loop in `outer`, with lanes along that. Whether they may run together is not asked.
    pub fn across(&self, facts: &Facts, outer: Op) -> Body<'f> {
        let (function, region) = (self.function, self.function[outer].regions[0]);
        let index = function[region].parameters[0];
        let mut varying = FxHashSet::from_iter([index]);
        spread_variation(function, region, &mut varying);
        let mut body = Body {
            op: outer,
            region,
            index,
            ops: function.ops_within(region).into_iter().filter(|&op| op != self.op).collect(),
            reductions: Vec::new(),
            scans: Vec::new(),
            systems: Vec::new(),
            compressed: FxHashMap::default(),
            index_tests: FxHashMap::default(),
            gaps: Vec::new(),
            outputs: Vec::new(),
            accesses: Accesses::of(function, facts, region, index, &varying),
            varying,
            widened: FxHashSet::default(),
            progressions: FxHashMap::default(),
            narrow_bounds: FxHashMap::default(),
            apart: FxHashSet::default(),
            ..*self
        };
        body.find_widened(facts, self.region);
        body.find_widened(facts, region);
        body
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varying.contains(&value)
    }

    pub fn is_lock_step(&self, inner: Op) -> bool {
        is_lock_step(self.function, inner, &self.varying)
    }

    pub fn is_jammed(&self) -> bool {
        self.function[self.op].kind.demand() == Some(Demand::Jammed)
    }

    /// Whether an op does the same thing in every lane, so that once is enough.
    pub fn is_uniform(&self, op: Op) -> bool {
        let data = &self.function[op];
        let stores = matches!(data.kind, Kind::Memory(Memory::Store | Memory::Alloc));
        !stores
            && !data.kind.is_watch()
            && data.regions.is_empty()
            && !data.operands.iter().any(|&value| self.varies(value))
    }

    pub fn is_widened(&self, value: Value) -> bool {
        self.varies(value) && self.widened.contains(&value)
    }

    pub fn progression(&self, value: Value) -> Option<&Progression> {
        self.progressions.get(&value)
    }

    /// The types of the data in lanes, outside rare branches. Masks take their width from that.
    pub fn lane_types(&self) -> impl Iterator<Item = Scalar> {
        let stored = self.ops.iter().filter(|&&op| self.function[op].kind == Kind::Memory(Memory::Store));
        let function = self.function;
        let rare = self.ops.iter().filter(|&&op| is_rare(function, op));
        let unusual = rare.flat_map(|&op| function.ops_in(&function[op].regions[..1]));
        let unusual: FxHashSet<Value> = unusual.flat_map(|op| function[op].results.iter().copied()).collect();
        let values =
            self.widened.iter().copied().filter(move |value| self.varies(*value) && !unusual.contains(value));
        let values = values.chain(stored.map(|&op| self.function[op].operands[0]));
        let terms = self.outputs.iter().copied().chain(self.scanned());
        values
            .chain(terms)
            .map(|value| self.function.ty(value).scalar)
            .filter(|&scalar| scalar != Scalar::Bool)
    }

    /// Whether running some iterations twice leaves the same memory as running them once.
    pub fn is_repeatable(&self) -> bool {
        let spaces = |kind: Memory| -> FxHashSet<_> {
            let kind = Kind::Memory(kind);
            self.ops
                .iter()
                .filter(|&&op| {
                    self.function[op].kind == kind
                        && !matches!(self.accesses.pattern(op), Some(Pattern::Private { .. }))
                })
                .filter_map(|&op| self.function.space(op))
                .collect()
        };
        let read = spaces(Memory::Load);
        self.scans.is_empty()
            && !self.ops.iter().any(|&op| self.function[op].kind.is_watch())
            && spaces(Memory::Store)
                .iter()
                .all(|written| read.iter().all(|space| !space.may_overlap(*written)))
    }

    /// Walks backwards from the effects, marking the values that they need in lanes.
    fn find_widened(&mut self, facts: &Facts, region: Region) {
        let function = self.function;
        for &op in function[region].ops.iter().rev() {
            let data = &function[op];
            if function.effect_of(data) == Effect::Environment {
                self.widened.extend(&data.results);
            }
            if data.kind == Kind::Control(Control::If) {
                self.widened.insert(data.operands[0]);
                for &branch in &data.regions {
                    let used = data
                        .results
                        .iter()
                        .zip(&function[branch].yields)
                        .filter(|(result, _)| self.widened.contains(result));
                    let yields: Vec<Value> = used.map(|(_, &value)| value).collect();
                    self.widened.extend(yields);
                    self.find_widened(facts, branch);
                }
            } else if let Some(parts) = function.watch(data) {
                self.widened.extend([parts.result, parts.error].iter().chain(parts.operands));
                parts.counters.iter().for_each(|&counter| self.widen_counter(facts, counter));
            } else if data.kind.is_loop() {
                let regions = data.regions.iter().map(|&inner| &function[inner]);
                self.widened.extend(data.operands.iter().chain(regions.flat_map(|inner| &inner.yields)));
                data.regions.iter().rev().for_each(|&inner| self.find_widened(facts, inner));
            } else if self.compressed.contains_key(&op) {
                self.widened.insert(data.operands[0]);
            } else if let Some(position) = self.scans.iter().position(|scan| data.results[..] == [scan.next])
                && !self.widened.contains(&data.results[0])
            {
                let needed =
                    self.bare_tally(position).map_or(data.operands.to_vec(), |tally| vec![tally.condition]);
                self.widened.extend(needed);
            } else if self.apart.contains(&op) && self.is_only_apart(op) {
                self.widened.extend((data.kind == Memory::Store.into()).then(|| data.operands[0]));
            } else if data.results.first().is_some_and(|&result| !self.is_widened(result)) {
                continue;
            } else if let Some(pattern) = self.accesses.pattern(op) {
                match (pattern, function.indexed_access(op)) {
                    (Pattern::Indexed { is_narrow: true }, Some((_, all))) => {
                        self.widened.extend(all.iter().flat_map(|&index| indices::sources(function, index)))
                    }
                    (Pattern::Indexed { .. }, Some((_, all))) => self.widened.extend(all),
                    _ => {}
                }
                self.widened.extend(data.results.is_empty().then(|| data.operands[0]));
            } else if let Some(bound) = indices::narrow_bound(self, facts, op) {
                self.widened.insert(bound[0]);
                self.narrow_bounds.insert(op, bound);
            } else if let Some(test) = IndexTest::of(self, facts, op) {
                self.index_tests.insert(op, test);
            } else if let Some(progression) = self.as_progression(facts, op) {
                self.progressions.insert(data.results[0], progression);
            } else {
                self.widened.extend(&data.operands);
            }
        }
    }

    /// A progression that only a `Watch` needs takes no lanes, since only its first value is kept.
    fn widen_counter(&mut self, facts: &Facts, counter: Value) {
        let progression = match self.function.definition(counter) {
            _ if counter == self.index || !self.varies(counter) => return,
            Definition::Result(op, _) if self.function[op].regions.is_empty() => {
                self.as_progression(facts, op)
            }
            Definition::Result(..) | Definition::Parameter(..) => None,
        };
        match progression {
            Some(progression) => _ = self.progressions.insert(counter, progression),
            None => _ = self.widened.insert(counter),
        }
    }

    /// Index arithmetic, or a conversion of it. In `f64` the progression must be exact.
    fn as_progression(&self, facts: &Facts, op: Op) -> Option<Progression> {
        let data = &self.function[op];
        let result = *data.results.first()?;
        let source = if data.kind == Kind::Arith(Arith::Cast) { data.operands[0] } else { result };
        if self.function.ty(source) != Type::I64 || self.function.is_strict(data) {
            return None;
        }
        let poly = facts.poly(source);
        let (step, rest) = poly.split(self.index);
        let step = step.as_constant()?;
        let is_small = || {
            step.unsigned_abs() < 1 << 32
                && facts.bounds(source, op).is_within(Interval::new(-1 << 52, 1 << 52))
        };
        let is_exact = !self.function.ty(result).scalar.is_float() || is_small();
        (is_exact && !rest.symbols().any(|symbol| self.varies(symbol))).then_some(Progression { poly, step })
    }
}
