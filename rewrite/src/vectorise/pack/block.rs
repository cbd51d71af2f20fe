//! Cuts a region into blocks, and describes the values of each in the form that packing works with.

use cranelift_entity::SecondaryMap;
use nc_analysis::{Facts, Poly};
use nc_dialects::{
    Arith, Effect, FpModel, Function, Kind, Memory, Op, OpData, Region, Scalar, Span, Target, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::Costs;
use crate::sums::Term;
use crate::vectorise::accesses::is_dense;

/// The most arrays, or rows of them, that one block stores to. Each access is compared with them all.
const MOST_STORED_FAMILIES: usize = 64;

/// What a scalar store takes, in cycles.
const STORE_CYCLES: f32 = 0.5;

/// Ops in a row, in which no load or store may touch what an earlier store does.
#[derive(Default)]
pub struct Block {
    ops: Vec<Op>,
    pub stores: Vec<Op>,
    pub reads: Vec<Run>,
    pub writes: Vec<Run>,
    /// The values that can go in lanes. Any other has to be put there as a scalar.
    sources: FxHashMap<Value, Source>,
    /// The values that ops outside the block need.
    escaping: Vec<Value>,
}

/// Loads, or stores, of neighbouring elements.
pub struct Run {
    pub view: Value,
    pub element: Scalar,
    /// That of the first element.
    pub offset: Poly,
    /// These loads only scale other values, as twiddles and weights do.
    are_factors: bool,
    /// A run of loads may have gaps.
    pub accesses: Vec<Option<Op>>,
}

pub enum Source {
    Loaded { run: usize, position: u32 },
    Computed(Node),
}

/// An op, with its negations moved into its operands. A subtraction is an addition.
pub struct Node {
    pub class: Class,
    pub op: Arith,
    pub operands: SmallVec<[Term; 3]>,
    pub span: Span,
    /// The longest way down to a load.
    pub depth: u32,
    /// The loads and the nodes that are not light, from which this is computed by light nodes alone.
    pub inputs: SmallVec<[Value; 4]>,
    /// It only scales a value, or rotates two, by factors from outside the block. Such steps vanish where a
    /// factor is 0 or 1, so lanes that lack one get a factor that changes nothing.
    pub is_light: bool,
}

/// What the lanes of one vector op have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class {
    /// `Min` stands for `Max` too, since one shuffle serves both.
    pub op: Arith,
    /// For a `Min` that is really a select of the operands of this comparison.
    pub comparison: Option<Arith>,
    pub operand: Scalar,
    pub result: Scalar,
    pub model: FpModel,
}

/// The accesses through one view whose offsets differ only by constants.
type Family = (Value, Poly);

#[derive(Default)]
struct Pending {
    ops: Vec<Op>,
    /// The loads of each, and apart from those its stores, with the constant of each.
    families: Vec<(Family, Vec<(i64, Op)>)>,
    positions: FxHashMap<(Family, bool), usize>,
    stored: FxHashMap<Family, FxHashSet<i64>>,
}

impl Block {
    /// The blocks of a region that store to neighbouring elements.
    pub fn all(
        facts: &Facts,
        target: &Target,
        uses: &SecondaryMap<Value, u32>,
        region: Region,
    ) -> Vec<Block> {
        let function = facts.function();
        let (mut blocks, mut pending) = (Vec::new(), Pending::default());
        let mut cut =
            |pending: &mut Pending| blocks.extend(std::mem::take(pending).finish(facts, target, uses));
        for &op in &function[region].ops {
            let writes = function[op].kind == Memory::Store.into();
            let Some((view, _)) = function.indexed_access(op) else {
                if function.ops_in(&function[op].regions).chain([op]).any(|op| function.space(op).is_some()) {
                    cut(&mut pending);
                } else {
                    pending.ops.push(op);
                }
                continue;
            };
            let place = facts.offset(op).and_then(|offset| {
                Some(((view, offset.without_constant()), i32::try_from(offset.constant_term()).ok()?.into()))
            });
            if pending.conflicts_with(function, view, place.as_ref()) || writes && place.is_none() {
                cut(&mut pending);
            }
            if let Some((family, constant)) = place {
                pending.add(op, writes, family, constant);
            }
        }
        cut(&mut pending);
        blocks
    }

    pub fn source(&self, value: Value) -> Option<&Source> {
        self.sources.get(&value)
    }

    pub fn node(&self, value: Value) -> Option<&Node> {
        if let Source::Computed(node) = self.source(value)? { Some(node) } else { None }
    }

    /// The loads and the nodes that are not light, of which `value` is one or a light function.
    pub fn inputs(&self, value: Value) -> SmallVec<[Value; 4]> {
        match self.node(value) {
            _ if self.is_factor(value) => SmallVec::new(),
            Some(node) if node.is_light => node.inputs.clone(),
            _ => [value].into_iter().collect(),
        }
    }

    /// Whether a value comes from outside the block, or is loaded only to scale others.
    pub fn is_factor(&self, value: Value) -> bool {
        self.source(value)
            .is_none_or(|source| matches!(source, Source::Loaded { run, .. } if self.reads[*run].are_factors))
    }

    fn find_factors(&mut self, function: &Function) {
        let run = |value: Value| match self.source(Term::without_negations(function, value, false).value)? {
            Source::Loaded { run, .. } => Some(*run),
            Source::Computed(_) => None,
        };
        let (products, others): (Vec<&OpData>, Vec<&OpData>) = self
            .ops
            .iter()
            .map(|&op| &function[op])
            .filter(|data| data.kind != Arith::Neg.into())
            .partition(|data| data.kind == Arith::Mul.into());
        let data: FxHashSet<usize> =
            others.iter().flat_map(|data| &data.operands).filter_map(|&value| run(value)).collect();
        let results: FxHashSet<Value> =
            self.ops.iter().flat_map(|&op| function[op].results.iter().copied()).collect();
        let mut are_factors: Vec<bool> = (0..self.reads.len()).map(|run| !data.contains(&run)).collect();
        for product in products {
            let is_data =
                |value: Value| run(value).map_or_else(|| results.contains(&value), |run| data.contains(&run));
            for side in (0..2).filter(|side| !is_data(product.operands[1 - side])) {
                run(product.operands[side]).into_iter().for_each(|run| are_factors[run] = false);
            }
        }
        self.reads.iter_mut().zip(are_factors).for_each(|(run, are_factors)| run.are_factors = are_factors);
    }

    /// The values that can go in lanes, in program order.
    pub fn values(&self, function: &Function) -> impl Iterator<Item = Value> {
        let results = self.ops.iter().filter_map(|&op| function[op].results.first().copied());
        results.filter(|value| self.sources.contains_key(value))
    }

    /// As many lanes as fill a register, or as the longest run of stores can use.
    pub fn most_lanes(&self, target: &Target) -> u32 {
        let lanes =
            |run: &Run| target.lanes(run.element.bytes()).min(run.accesses.len().next_power_of_two() as u32);
        self.writes.iter().map(lanes).max().unwrap_or(1)
    }

    /// The cycles to compute these values and the escaping ones as scalars, and to do so many scalar stores.
    pub fn scalar_cycles(
        &self,
        function: &Function,
        costs: &mut Costs,
        values: impl Iterator<Item = Value>,
        stores: usize,
    ) -> f32 {
        let mut needed: FxHashSet<Value> = values.chain(self.escaping.iter().copied()).collect();
        let mut cycles = STORE_CYCLES * stores as f32;
        for &op in self.ops.iter().rev() {
            let data = &function[op];
            if data.results.iter().any(|result| needed.contains(result)) {
                cycles += match data.kind {
                    Kind::Memory(Memory::Load) => STORE_CYCLES,
                    Kind::Arith(_) => costs.of_op(function, op).throughput,
                    _ => 0.0,
                };
                needed.extend(data.operands.iter().filter(|_| data.kind != Memory::Load.into()));
            }
        }
        cycles
    }

    fn describe(&mut self, function: &Function, op: Op) {
        let data = &function[op];
        let Kind::Arith(written) = data.kind else { return };
        let is_free = function.effect_of(data) == Effect::None && !function.is_strict(data);
        let (written, comparison, given) = match as_pick(function, data) {
            Some((pick, comparison)) => (pick, Some(comparison), &data.operands[1..]),
            None => (written, None, &data.operands[..]),
        };
        let signed = |(position, &value)| {
            Term::without_negations(function, value, written == Arith::Sub && position == 1)
        };
        let operands: SmallVec<[Term; 3]> = given.iter().enumerate().map(signed).collect();
        let draws_on_block = operands.iter().any(|operand| self.sources.contains_key(&operand.value));
        if !is_free || !draws_on_block || matches!(written, Arith::Neg | Arith::Rarely) {
            return;
        }
        let arith = if written == Arith::Sub { Arith::Add } else { written };
        let mut inputs: SmallVec<[Value; 4]> =
            operands.iter().flat_map(|term| self.inputs(term.value)).collect();
        inputs.sort_unstable();
        inputs.dedup();
        let is_scaled =
            |term: &Term| self.node(term.value).is_some_and(|node| node.is_light && node.op == Arith::Mul);
        // A rotation by a right angle from a table has lost its factor of 1, and kept that of 0.
        let is_scaled_by_zero = |term: &Term| {
            let is_zero = |&factor: &Value| {
                function
                    .uniform_constant(factor)
                    .is_some_and(|bits| bits & !function.ty(factor).scalar.sign_bit() == 0)
            };
            function.operands_of(term.value, Arith::Mul).is_some_and(|factors| factors.iter().any(is_zero))
        };
        let is_light = inputs.len() <= 2
            && match arith {
                Arith::Mul => operands.iter().any(|term| self.is_factor(term.value)),
                Arith::Add => operands.iter().all(is_scaled) || operands.iter().any(is_scaled_by_zero),
                _ => false,
            };
        let depths = operands.iter().filter_map(|term| self.node(term.value)).map(|node| node.depth);
        let class = Class {
            op: if arith == Arith::Max { Arith::Min } else { arith },
            comparison,
            operand: function.ty(data.operands[data.operands.len() - 1]).scalar,
            result: function.ty(data.results[0]).scalar,
            model: data.model,
        };
        let depth = 1 + depths.max().unwrap_or(0);
        let node = Node { class, op: arith, operands, span: data.span, depth, inputs, is_light };
        self.sources.insert(data.results[0], Source::Computed(node));
    }
}

/// `Min` if an op is `select(a < b, a, b)` and `Max` if it is `select(b < a, a, b)`, with the comparison.
fn as_pick(function: &Function, data: &OpData) -> Option<(Arith, Arith)> {
    let (Kind::Arith(Arith::Select), &[condition, a, b]) = (&data.kind, &data.operands[..]) else {
        return None;
    };
    let test = function.producer(condition).filter(|test| !function.is_strict(test))?;
    let Kind::Arith(comparison @ (Arith::Lt | Arith::Le)) = test.kind else { return None };
    [(Arith::Min, [a, b]), (Arith::Max, [b, a])]
        .into_iter()
        .find(|(_, compared)| test.operands[..] == *compared)
        .map(|(pick, _)| (pick, comparison))
}

impl Pending {
    fn conflicts_with(&self, function: &Function, view: Value, place: Option<&(Family, i64)>) -> bool {
        let parts = function.view(view);
        self.stored.len() > MOST_STORED_FAMILIES
            || self.stored.iter().any(|(stored, constants)| match place {
                Some((family, constant)) if family == stored => constants.contains(constant),
                _ => {
                    let other = function.view(stored.0);
                    parts.space.may_overlap(other.space) && !parts.is_beside(&other)
                }
            })
    }

    fn add(&mut self, op: Op, writes: bool, family: Family, constant: i64) {
        self.ops.push(op);
        if writes {
            self.stored.entry(family.clone()).or_default().insert(constant);
        }
        let position = *self.positions.entry((family, writes)).or_insert_with_key(|(family, _)| {
            self.families.push((family.clone(), Vec::new()));
            self.families.len() - 1
        });
        self.families[position].1.push((constant, op));
    }

    fn finish(mut self, facts: &Facts, target: &Target, uses: &SecondaryMap<Value, u32>) -> Option<Block> {
        let function = facts.function();
        let is_store = |op: &Op| function[*op].kind == Memory::Store.into();
        self.ops.truncate(self.ops.iter().rposition(is_store)? + 1);
        let stores = self.ops.iter().copied().filter(is_store).collect();
        let members: FxHashSet<Op> = self.ops.iter().copied().collect();
        let mut block = Block { ops: self.ops, stores, ..Block::default() };
        for ((view, offset), mut accesses) in self.families {
            let writes = is_store(&accesses[0].1);
            let parts = function.view(view);
            let widest_gap =
                if !writes && is_dense(facts, parts) { target.lanes(parts.element.bytes()) } else { 1 };
            accesses.retain(|(_, op)| members.contains(op));
            accesses.sort_unstable();
            for near in accesses.chunk_by(|a, b| b.0 - a.0 <= widest_gap.into()) {
                block.add_run(function, view, &offset, near);
            }
        }
        if block.writes.iter().all(|run| run.accesses.len() < 2) {
            return None;
        }
        block.find_factors(function);
        let mut inner_uses: FxHashMap<Value, u32> = FxHashMap::default();
        for op in block.ops.clone() {
            block.describe(function, op);
            if matches!(function[op].kind, Kind::Arith(_) | Kind::Memory(_)) {
                function[op].operands.iter().for_each(|&value| *inner_uses.entry(value).or_default() += 1);
            }
        }
        let escapes = |value: &Value| uses[*value] > inner_uses.get(value).copied().unwrap_or(0);
        block.escaping =
            block.ops.iter().flat_map(|&op| function[op].results.iter().copied()).filter(escapes).collect();
        Some(block)
    }
}

impl Block {
    fn add_run(&mut self, function: &Function, view: Value, offset: &Poly, near: &[(i64, Op)]) {
        let (first, last) = (near[0].0, near[near.len() - 1].0);
        let (element, offset) = (function.view(view).element, offset + &Poly::constant(first));
        let mut run = Run {
            view,
            element,
            offset,
            are_factors: false,
            accesses: vec![None; (last - first + 1) as usize],
        };
        for &(constant, op) in near {
            let position = (constant - first) as u32;
            run.accesses[position as usize] = Some(op);
            if let Some(&value) = function[op].results.first() {
                self.sources.insert(value, Source::Loaded { run: self.reads.len(), position });
            }
        }
        if function[near[0].1].results.is_empty() { self.writes.push(run) } else { self.reads.push(run) }
    }
}
