//! Cuts a region into blocks, and describes the values of each in the form that packing works with.

use cranelift_entity::SecondaryMap;
use nc_analysis::{Facts, Poly};
use nc_dialects::{
    Arith, Effect, FpModel, Function, Kind, Memory, Op, OpData, Region, Scalar, Span, Target, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::trees;
use crate::Costs;
use crate::sums::{Term, is_zero};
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

/// Values that come into the block as one vector, or leave it as one.
pub struct Run {
    pub place: Place,
    pub element: Scalar,
    /// These only scale other values or take them in, as twiddles, weights and accumulators do.
    are_factors: bool,
    /// A run of loads may have gaps.
    pub values: Vec<Option<Value>>,
}

pub enum Place {
    /// Neighbouring elements, with the offset and the access of the first.
    Memory { view: Value, offset: Poly, first: Op },
    /// The accumulators of the loop, in the group with this position.
    Carried(usize),
    /// A level of the tree that ends in this op.
    Tree(Op),
}

impl Run {
    pub fn new(function: &Function, place: Place, values: &[Value]) -> Run {
        let element = function.ty(values[0]).scalar;
        Run { place, element, are_factors: true, values: values.iter().copied().map(Some).collect() }
    }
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
    /// The blocks of a region that store to neighbouring elements, or else hold a tree. The last one also
    /// yields these `groups` of the values that the region carries, if there are any.
    pub fn all(
        facts: &Facts,
        target: &Target,
        uses: &SecondaryMap<Value, u32>,
        region: Region,
        groups: &[Vec<usize>],
    ) -> Vec<Block> {
        let function = facts.function();
        let (mut blocks, mut pending) = (Vec::new(), Pending::default());
        let finish = |pending: Pending| {
            pending
                .ending_in_stores(facts, target, uses)
                .or_else(|| pending.ending_in_trees(facts, target, uses))
        };
        let mut cut = |pending: &mut Pending| blocks.extend(finish(std::mem::take(pending)));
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
        if groups.is_empty() {
            cut(&mut pending);
        } else {
            blocks.push(pending.ending_in_yields(facts, target, uses, region, groups));
        }
        blocks
    }

    /// The op at which the block is emitted, unless that waits for the end of the region.
    pub fn end(&self) -> Option<Op> {
        let yields = self.writes.iter().any(|run| matches!(run.place, Place::Carried(_)));
        self.ops.last().copied().filter(|_| !yields)
    }

    /// The values that the block is there to compute.
    pub fn results(&self, function: &Function) -> impl Iterator<Item = Value> {
        self.writes
            .iter()
            .flat_map(|run| match run.place {
                Place::Memory { .. } | Place::Carried(_) => run.values.clone(),
                Place::Tree(root) => vec![Some(function[root].results[0])],
            })
            .flatten()
    }

    /// Whether some sum has a constant zero for a term, as where a transform's input is real or padded.
    pub fn adds_zeros(&self, function: &Function) -> bool {
        let mut sums =
            self.values(function).filter_map(|value| self.node(value)).filter(|node| node.op == Arith::Add);
        sums.any(|node| node.operands.iter().any(|term| is_zero(function, term.value)))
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
            Some(node) if node.is_light || node.inputs.is_empty() => node.inputs.clone(),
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
        self.reads.iter_mut().zip(are_factors).for_each(|(run, are_factors)| run.are_factors |= are_factors);
    }

    /// The values that can go in lanes, in program order.
    pub fn values(&self, function: &Function) -> impl Iterator<Item = Value> {
        let results = self.ops.iter().filter_map(|&op| function[op].results.first().copied());
        results.filter(|value| self.sources.contains_key(value))
    }

    /// As many lanes as fill a register, or as the longest run of stores can use.
    pub fn most_lanes(&self, target: &Target) -> u32 {
        let lanes =
            |run: &Run| target.lanes(run.element.bytes()).min(run.values.len().next_power_of_two() as u32);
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

    fn describe(&mut self, function: &Function, op: Op, shears: &FxHashSet<[Value; 2]>) {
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
        // A rotation by about a right angle, or about none, has lost its factors of 1 and kept the others.
        let is_rotation = || {
            operands.iter().any(is_scaled)
                && as_shears(function, data)
                    .iter()
                    .any(|&[x, y]| shears.contains(&[y, x]) || is_zero(function, y))
        };
        // It is added to in the order in which it is carried, or its shuffles would hold up the next iteration.
        let is_accumulator = |term: &Term| {
            matches!(self.source(term.value), Some(&Source::Loaded { run, .. })
                if matches!(self.reads[run].place, Place::Carried(_)))
        };
        let is_light = inputs.len() <= 2
            && match arith {
                Arith::Mul => operands.iter().any(|term| self.is_factor(term.value)),
                Arith::Add => {
                    operands.iter().all(is_scaled) || is_rotation() || operands.iter().any(is_accumulator)
                }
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

/// `[x, y]` for each way to read an op as `x ± y * factor`.
fn as_shears(function: &Function, data: &OpData) -> SmallVec<[[Value; 2]; 4]> {
    if !matches!(data.kind, Kind::Arith(Arith::Add | Arith::Sub)) {
        return SmallVec::new();
    }
    let bare = |value: Value| Term::without_negations(function, value, false).value;
    let with_plain = |side: usize| {
        let factors = function.operands_of(bare(data.operands[1 - side]), Arith::Mul).unwrap_or_default();
        factors.iter().map(move |&factor| [bare(data.operands[side]), bare(factor)])
    };
    (0..2).flat_map(with_plain).collect()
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

    fn ending_in_stores(
        &self,
        facts: &Facts,
        target: &Target,
        uses: &SecondaryMap<Value, u32>,
    ) -> Option<Block> {
        let function = facts.function();
        let last = self.ops.iter().rposition(|&op| is_store(function, op))?;
        let block = self.start(facts, target, last + 1);
        block.writes.iter().any(|run| run.values.len() > 1).then(|| block.described(function, uses))
    }

    fn ending_in_trees(
        &self,
        facts: &Facts,
        target: &Target,
        uses: &SecondaryMap<Value, u32>,
    ) -> Option<Block> {
        let function = facts.function();
        let before_stores = self.ops.split(|&op| is_store(function, op)).next()?;
        let (length, writes) = trees::first(function, target, uses, before_stores)?;
        Some(Block { writes, ..self.start(facts, target, length) }.described(function, uses))
    }

    fn ending_in_yields(
        &self,
        facts: &Facts,
        target: &Target,
        uses: &SecondaryMap<Value, u32>,
        region: Region,
        groups: &[Vec<usize>],
    ) -> Block {
        let (function, mut block) = (facts.function(), self.start(facts, target, self.ops.len()));
        for (number, group) in groups.iter().enumerate() {
            let [before, after] = [&function[region].parameters[1..], &function[region].yields[..]]
                .map(|carried| group.iter().map(|&position| carried[position]).collect::<Vec<_>>());
            block.add_read(Run::new(function, Place::Carried(number), &before));
            block.writes.push(Run::new(function, Place::Carried(number), &after));
        }
        block.described(function, uses)
    }

    /// So many of the first ops, with the runs of their accesses.
    fn start(&self, facts: &Facts, target: &Target, length: usize) -> Block {
        let (function, ops) = (facts.function(), self.ops[..length].to_vec());
        let stores = ops.iter().copied().filter(|&op| is_store(function, op)).collect();
        let members: FxHashSet<Op> = ops.iter().copied().collect();
        let mut block = Block { ops, stores, ..Block::default() };
        for ((view, offset), accesses) in &self.families {
            let (writes, parts) = (is_store(function, accesses[0].1), function.view(*view));
            let widest_gap =
                if !writes && is_dense(facts, parts) { target.lanes(parts.element.bytes()) } else { 1 };
            let mut accesses: Vec<_> =
                accesses.iter().copied().filter(|(_, op)| members.contains(op)).collect();
            accesses.sort_unstable();
            for near in accesses.chunk_by(|a, b| b.0 - a.0 <= widest_gap.into()) {
                block.add_run(function, *view, offset, near);
            }
        }
        block
    }
}

fn is_store(function: &Function, op: Op) -> bool {
    function[op].kind == Memory::Store.into()
}

impl Block {
    fn add_run(&mut self, function: &Function, view: Value, offset: &Poly, near: &[(i64, Op)]) {
        let ((lowest, first), highest) = (near[0], near[near.len() - 1].0);
        let mut values = vec![None; (highest - lowest + 1) as usize];
        for &(constant, op) in near {
            let value = function[op].results.first().unwrap_or(&function[op].operands[0]);
            values[(constant - lowest) as usize] = Some(*value);
        }
        let place = Place::Memory { view, offset: offset + &Poly::constant(lowest), first };
        let run = Run { place, element: function.view(view).element, are_factors: false, values };
        if is_store(function, first) { self.writes.push(run) } else { self.add_read(run) }
    }

    fn add_read(&mut self, read: Run) {
        let run = self.reads.len();
        let source =
            |(value, position): (&Option<Value>, u32)| Some(((*value)?, Source::Loaded { run, position }));
        self.sources.extend(read.values.iter().zip(0..).filter_map(source));
        self.reads.push(read);
    }

    fn described(mut self, function: &Function, uses: &SecondaryMap<Value, u32>) -> Block {
        self.find_factors(function);
        let shears = self.ops.iter().flat_map(|&op| as_shears(function, &function[op])).collect();
        let mut inner_uses: FxHashMap<Value, u32> = FxHashMap::default();
        for op in self.ops.clone() {
            self.describe(function, op, &shears);
            if matches!(function[op].kind, Kind::Arith(_) | Kind::Memory(_)) {
                function[op].operands.iter().for_each(|&value| *inner_uses.entry(value).or_default() += 1);
            }
        }
        for run in &self.writes {
            match run.place {
                Place::Memory { .. } => {}
                Place::Carried(_) => {
                    run.values.iter().flatten().for_each(|&value| *inner_uses.entry(value).or_default() += 1)
                }
                Place::Tree(root) => _ = inner_uses.insert(function[root].results[0], u32::MAX),
            }
        }
        let escapes = |value: &Value| uses[*value] > inner_uses.get(value).copied().unwrap_or(0);
        self.escaping =
            self.ops.iter().flat_map(|&op| function[op].results.iter().copied()).filter(escapes).collect();
        self
    }
}
