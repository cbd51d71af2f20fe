//! Splits a loop into as many as three: what a marked part of its body needs, that part, and what needs it.
//! This frees a nest from the statements around it, and the bulk of a body from a recurrence.
//!
//! Values pass from one loop to the next in scratch, a block of iterations at a time.

use nc_analysis::{DependenceKind, Dependences, Distance, Facts};
use nc_dialects::{
    Arith, Builder, Change, Control, Demand, Effect, Fate, Function, Kind, Memory, Op, RegionRole, Rewrite,
    Rewriter, Scalar, Status, Type, Value, Verbatim, Verdict, rebuild,
};
use petgraph::algo::tarjan_scc;
use petgraph::prelude::DiGraphMap;
use petgraph::visit::{Dfs, Reversed, Walker};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Judge;
use super::band::{body_of, index_of, is_plain};
use super::ranges::{Range, in_blocks};
use super::spare::Spare;
use super::writes::{Writes, can_move, few_within, within};
use crate::vectorise::body::Body;
use crate::vectorise::carried::can_untangle;

/// The iterations in a block. Its scratch fits the first cache, and a nest still has rows enough to share a panel.
const BLOCK: u32 = 256;

/// The wait for a recurrence hides about this many scalar ops, and each value that is passed on costs two more.
const HIDDEN_OPS: usize = 8;

/// A store this many iterations back is still under way.
const CLOSE: u64 = 64;

/// What a quotient or a root takes, in other ops.
const SLOW_OP: usize = 6;

/// Frees each nest with reuse along the loop around it from the other statements of that loop.
pub fn isolate_nests(function: &Function, judge: &mut Judge) -> Option<Function> {
    let holds_loop = |op: Op| {
        function[op].kind.is_loop()
            && within(function, body_of(function, op)).any(|op| function[op].kind.is_loop())
    };
    let is_candidate = |op: Op| body_of(function, op).iter().any(|&inner| holds_loop(inner));
    distribute(
        function,
        |op, all| is_candidate(op) && all.iter().all(|&op| can_move(function, op)),
        |graph| {
            let nests = body_of(function, graph.looped)
                .iter()
                .filter(|&&op| holds_loop(op) && is_plain(function, op));
            nests.copied().find_map(|nest| {
                let split = graph.split(&[Node::Op(nest)]);
                let is_alone = split.parts[1] == [Node::Op(nest)] && function[nest].results.is_empty();
                let has_statements =
                    [0, 2].iter().flat_map(|&part| &split.parts[part]).any(|node| !graph.can_sink(node));
                (is_alone && has_statements && judge.approves(|| graph.has_reuse(nest))).then_some(split)
            })
        },
    )
}

/// Takes what can run in lanes out of each innermost loop that cannot, or else puts its statements in an order that can.
/// Also parts a store from a statement that reads it soon after.
pub fn isolate_recurrences(function: &Function, judge: &mut Judge) -> Option<Function> {
    let is_candidate = |op: Op, all: &[Op]| {
        let all = &all[1..];
        let is_reread = |accesses: &[Op]| accesses.iter().any(|&access| !function[access].results.is_empty());
        !all.iter().any(|&op| function[op].kind.is_loop())
            && (all.iter().all(|&op| can_move(function, op)) || only_checks_hold(function, op))
            && (!function[op].results.is_empty() || Writes::of(function, all).by_space().any(is_reread))
    };
    distribute(function, is_candidate, |graph| {
        let cycles: Vec<Node> =
            graph.components.iter().filter(|nodes| nodes.len() > 1).flatten().copied().collect();
        if cycles.is_empty() && !graph.rereads.is_empty() {
            let split = graph.split(&Vec::from_iter(graph.after(&graph.rereads)));
            return judge.approves(|| true).then_some(split);
        }
        Body::of(function, graph.facts, graph.looped)
            .err()
            .filter(|_| !can_untangle(graph.facts, graph.looped))?;
        let split = graph.split(&cycles);
        let freed =
            [0, 2].iter().flat_map(|&part| &split.parts[part]).map(|node| graph.weight(node)).sum::<usize>();
        let gains = || {
            if cycles.is_empty() {
                graph.has_backward_edge()
            } else {
                freed > graph.hidden_ops(&cycles) + 2 * split.passed.len()
            }
        };
        judge.approves(gains).then_some(split)
    })
}

/// Whether only checks with one status hold the ops of a loop in place. The outputs of a call that fails are
/// unspecified, so those may run ahead of the stores of earlier iterations.
fn only_checks_hold(function: &Function, looped: Op) -> bool {
    let is_check =
        |op: Op| matches!(function[op].kind, Kind::Control(Control::Check(status)) if status != Status::OK);
    let is_free = |op: Op| can_move(function, op) && !function[op].kind.is_watch();
    function.statuses_in(&function[looped].regions).len() == 1
        && body_of(function, looped).iter().all(|&op| is_check(op) || within(function, &[op]).all(is_free))
}

/// `is_candidate` gets a loop, and that with all the ops in it.
fn distribute(
    function: &Function,
    is_candidate: impl Fn(Op, &[Op]) -> bool,
    mut plan: impl FnMut(&Graph) -> Option<Split>,
) -> Option<Function> {
    let facts = std::cell::LazyCell::new(|| Facts::new(function));
    let (mut splits, mut pending) = (FxHashMap::default(), function[function.body].ops.clone());
    while let Some(op) = pending.pop() {
        let all = is_plain(function, op).then(|| few_within(function, &[op])).flatten();
        let all = all.filter(|all| is_candidate(op, all) && function[op].kind.threads().is_none());
        let split = all.and_then(|all| plan(&Graph::of(&facts, op, Writes::of(function, &all))));
        let is_settled = matches!(function[op].kind, Kind::Control(Control::For(form)) if matches!(form.demand, Demand::Lanes(_) | Demand::Waived));
        match split.filter(|split| split.passed.is_empty() || !function.signature.no_alloc) {
            Some(split) => _ = splits.insert(op, split),
            None if is_settled => {}
            None => pending.extend(function[op].regions.iter().flat_map(|&region| &function[region].ops)),
        }
    }
    (!splits.is_empty()).then(|| rebuild(function, &mut Distribute { splits, spare: Spare::of(function) }))
}

/// An op of the body, with all in its regions, or the position of a carried value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Node {
    Carried(usize),
    Op(Op),
}

/// What must run before what, in a loop.
struct Graph<'a> {
    facts: &'a Facts<'a>,
    looped: Op,
    writes: Writes,
    /// Indices and reads, which each part does again if it needs them. They have no nodes.
    repeated: Vec<Op>,
    edges: DiGraphMap<Node, ()>,
    /// The strongly connected components, each after those that it needs, and in program order.
    components: Vec<Vec<Node>>,
    /// The node that gives each value.
    sources: FxHashMap<Value, Node>,
    /// Some access meets one that is a fixed number of iterations away.
    waits: bool,
    /// What reads an element that was stored a few iterations before. In lanes, that would wait for the store to
    /// reach the cache.
    rereads: Vec<Node>,
}

struct Split {
    repeated: Vec<Op>,
    parts: [Vec<Node>; 3],
    /// The values that a later part needs, each with the part that gives it.
    passed: Vec<(Value, usize)>,
    /// The ops that a later part runs again rather than be passed their results, each with its own part.
    redone: Vec<(Op, usize)>,
}

impl<'a> Graph<'a> {
    fn of(facts: &'a Facts<'a>, looped: Op, writes: Writes) -> Graph<'a> {
        let function = facts.function();
        let region = &function[function[looped].regions[0]];
        let carried = region.parameters[1..]
            .iter()
            .enumerate()
            .map(|(position, &value)| (value, Node::Carried(position)));
        let (edges, sources) = (DiGraphMap::new(), carried.collect());
        let mut graph = Graph {
            facts,
            looped,
            writes,
            repeated: Vec::new(),
            edges,
            components: Vec::new(),
            sources,
            waits: false,
            rereads: Vec::new(),
        };
        let mut guards: Vec<(Op, Op)> = Vec::new();
        let mut last_check = None;
        for &op in &region.ops {
            let is_delicate =
                function.effect_of(&function[op]) != Effect::None && !facts.is_in_bounds(op, region.ops[0]);
            let guard = last_check.filter(|_| is_delicate);
            guards.extend(guard.map(|check| (check, op)));
            last_check = (function[op].kind.effect() == Effect::Fails).then_some(op).or(last_check);
            let is_cheap = function[op].kind == Memory::Load.into()
                || function[op].results.iter().all(|&value| function.ty(value) == Type::I64)
                    && !function[op].operands.iter().any(|&value| function.ty(value).scalar.is_float());
            if is_cheap
                && guard.is_none()
                && graph.writes.can_repeat(function, op)
                && graph.needs(Node::Op(op)).is_empty()
            {
                graph.repeated.push(op);
            } else {
                graph.sources.extend(function[op].results.iter().map(|&value| (value, Node::Op(op))));
            }
        }
        let ops = region.ops.iter().filter(|op| !graph.repeated.contains(op)).map(|&op| Node::Op(op));
        let nodes: Vec<Node> = (0..region.yields.len()).map(Node::Carried).chain(ops).collect();
        for &node in &nodes {
            graph.edges.add_node(node);
            graph
                .needs(node)
                .into_iter()
                .for_each(|value| _ = graph.edges.add_edge(graph.sources[&value], node, ()));
        }
        guards
            .into_iter()
            .for_each(|(check, op)| _ = graph.edges.add_edge(Node::Op(check), Node::Op(op), ()));
        let statement = |op: Op| {
            [op].into_iter().chain(facts.nesting().enclosing(op)).take_while(|&op| op != looped).last()
        };
        for dependence in Dependences::new(facts, looped).graph().edge_weights() {
            let [source, sink] =
                [dependence.source, dependence.sink].map(|op| Node::Op(statement(op).unwrap_or(op)));
            graph.edges.add_edge(source, sink, ());
            graph.waits |= matches!(dependence.distance, Distance::Constant(_));
            let is_close = matches!(dependence.distance, Distance::Constant(..=CLOSE));
            graph.rereads.extend(
                (is_close && dependence.kind == DependenceKind::Flow && source != sink).then_some(sink),
            );
        }
        graph.components = tarjan_scc(&graph.edges);
        graph.components.reverse();
        graph
            .components
            .iter_mut()
            .for_each(|members| members.sort_by_key(|member| nodes.iter().position(|node| node == member)));
        graph
    }

    /// The values of nodes that a node uses.
    fn needs(&self, node: Node) -> Vec<Value> {
        let function = self.facts.function();
        let mut values: Vec<Value> = match node {
            Node::Carried(position) => vec![function[function[self.looped].regions[0]].yields[position]],
            Node::Op(op) => {
                let yields =
                    |op: Op| function[op].regions.iter().flat_map(|&region| &function[region].yields);
                within(function, &[op])
                    .flat_map(|op| function[op].operands.iter().chain(yields(op)))
                    .copied()
                    .collect()
            }
        };
        values.retain(|value| self.sources.contains_key(value));
        values
    }

    /// Some nodes, and all that need them.
    fn after(&self, marked: &[Node]) -> FxHashSet<Node> {
        marked.iter().flat_map(|&node| Dfs::new(&self.edges, node).iter(&self.edges)).collect()
    }

    fn split(&self, marked: &[Node]) -> Split {
        let (after, reversed) = (self.after(marked), Reversed(&self.edges));
        let before: FxHashSet<Node> =
            marked.iter().flat_map(|&node| Dfs::new(reversed, node).iter(reversed)).collect();
        let part = |node: &Node| {
            if !after.contains(node) {
                0
            } else if before.contains(node) {
                1
            } else {
                2
            }
        };
        let part_of = |value: Value| part(&self.sources[&value]);
        let nodes = || self.components.iter().flatten();
        let passing = nodes().flat_map(|node| {
            let sources = self.needs(*node).into_iter().map(|value| (value, part(&self.sources[&value])));
            sources.filter(|&(_, source)| source < part(node))
        });
        let (mut passed, mut redone) = (passing.collect::<Vec<_>>(), Vec::new());
        for (value, part) in &mut passed {
            while let Some((op, operand)) =
                self.one_step_from(*value).filter(|(_, operand)| part_of(*operand) == *part)
            {
                redone.push((op, *part));
                *value = operand;
            }
        }
        redone.sort_unstable();
        redone.dedup();
        passed.sort_unstable();
        passed.dedup();
        let parts = [0, 1, 2].map(|number| nodes().filter(|node| part(node) == number).copied().collect());
        Split { repeated: self.repeated.clone(), parts, passed, redone }
    }

    /// The op and its one operand that varies, if a value is a cheap function of another integer.
    fn one_step_from(&self, value: Value) -> Option<(Op, Value)> {
        let (function, Node::Op(op)) = (self.facts.function(), self.sources[&value]) else { return None };
        let data = &function[op];
        let is_cheap = matches!(data.kind, Kind::Arith(Arith::Add | Arith::Cast))
            && [value, data.operands[0]].iter().all(|&value| function.ty(value).scalar.is_integer())
            && data.operands[1..].iter().all(|&added| function.constant(added).is_some());
        (is_cheap && self.sources.contains_key(&data.operands[0])).then(|| (op, data.operands[0]))
    }

    /// Updates at computed indices seldom meet, so they wait for nothing.
    fn hidden_ops(&self, cycles: &[Node]) -> usize {
        if self.waits || cycles.iter().any(|node| matches!(node, Node::Carried(_))) { HIDDEN_OPS } else { 2 }
    }

    /// Whether a band could do this at each point, so that it stands in no nest's way.
    fn can_sink(&self, node: &Node) -> bool {
        matches!(node, Node::Op(op) if self.writes.can_repeat(self.facts.function(), *op))
    }

    /// Whether a nest reads the same matrix in each iteration of the loop, and writes other elements.
    fn has_reuse(&self, nest: Op) -> bool {
        let function = self.facts.function();
        let follows = |access: Op, looped: Op| {
            self.facts.offset(access).is_none_or(|offset| offset.mentions(index_of(function, looped)))
        };
        let is_shared = |op: Op| {
            let inner = self.facts.nesting().innermost_loop(op).filter(|&inner| inner != nest);
            function[op].kind == Memory::Load.into()
                && !self.writes.involve(op)
                && !follows(op, self.looped)
                && follows(op, nest)
                && inner.is_some_and(|inner| follows(op, inner))
        };
        let all: Vec<Op> = within(function, &[nest]).collect();
        all.iter().all(|&op| function[op].kind != Memory::Store.into() || follows(op, self.looped))
            && all.into_iter().any(is_shared)
    }

    fn weight(&self, node: &Node) -> usize {
        let (function, Node::Op(op)) = (self.facts.function(), node) else { return 0 };
        let weight = |op: Op| match function[op].kind {
            Kind::Arith(Arith::Div | Arith::Sqrt) => SLOW_OP,
            Kind::Arith(Arith::Cast) if function.ty(function[op].operands[0]).scalar.is_float() => {
                SLOW_OP / 2
            }
            _ => 1,
        };
        within(function, &[*op]).map(weight).sum()
    }

    fn has_backward_edge(&self) -> bool {
        let is_backward = |edge| matches!(edge, (Node::Op(from), Node::Op(to), _) if self.facts.nesting().precedes(to, from));
        self.edges.all_edges().any(is_backward)
    }
}

struct Distribute {
    splits: FxHashMap<Op, Split>,
    spare: Spare,
}

impl Rewrite for Distribute {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(split) = self.splits.get(&op) else { return rewriter.copy(op, self) };
        let (old, operands) = (rewriter.old, rewriter.get_all(&rewriter.old[op].operands));
        let (range, extent) = ([operands[0], operands[1]], rewriter.new.index(BLOCK.into()));
        let stored = |value: Value| {
            Some(old.ty(value).scalar).filter(|&scalar| scalar != Scalar::Bool).unwrap_or(Scalar::U8)
        };
        let arrays: Vec<Value> = split
            .passed
            .iter()
            .map(|&(value, _)| self.spare.array(&mut rewriter.new, stored(value), &[extent]))
            .collect();
        let parts: Vec<usize> = (0..3).filter(|&part| !split.parts[part].is_empty()).collect();
        let loops = |rewriter: &mut Rewriter, range: Range, carried: &[Value]| {
            let mut carried = carried.to_vec();
            parts.iter().for_each(|&part| split.emit(rewriter, op, part, range, &arrays, &mut carried));
            carried
        };
        let results = if arrays.is_empty() {
            loops(rewriter, range, &operands[3..])
        } else {
            in_blocks(rewriter, range, BLOCK, 0, &operands[3..], |rewriter, block, carried| {
                loops(rewriter, block.range, carried)
            })
        };
        rewriter.new.judge(Verdict::new(
            old[op].span,
            Fate::Rescheduled(vec![Change::Distributed(parts.len() as u32)]),
        ));
        rewriter.set_all(&old[op].results, &results);
    }
}

impl Split {
    /// Writes the loop of one part, and updates the values that it carries.
    fn emit(
        &self,
        rewriter: &mut Rewriter,
        op: Op,
        part: usize,
        range: Range,
        arrays: &[Value],
        carried: &mut [Value],
    ) {
        let (old, nodes) = (rewriter.old, &self.parts[part]);
        let region = &old[old[op].regions[0]];
        let own: Vec<usize> =
            (0..carried.len()).filter(|&position| nodes.contains(&Node::Carried(position))).collect();
        let initial: Vec<Value> = own.iter().map(|&position| carried[position]).collect();
        let types = rewriter.new.types(&initial);
        let parameters = rewriter.new.open(RegionRole::Loop, &[&[Type::I64], &types[..]].concat());
        rewriter.set(region.parameters[0], parameters[0]);
        own.iter()
            .zip(&parameters[1..])
            .for_each(|(&position, &new)| rewriter.set(region.parameters[position + 1], new));
        let slot = rewriter.new.arith(Arith::Sub, &[parameters[0], range[0]]);
        for (&(value, _), &array) in self.passed.iter().zip(arrays).filter(|((_, source), _)| *source < part)
        {
            let element = rewriter.new.load(array, &[slot]);
            let element = as_type(&mut rewriter.new, element, old.ty(value).scalar);
            rewriter.set(value, element);
        }
        let ops = nodes.iter().filter_map(|node| if let Node::Op(op) = node { Some(op) } else { None });
        let redone = self.redone.iter().filter(|(_, source)| *source < part).map(|(op, _)| op);
        for &op in self.repeated.iter().chain(redone).chain(ops) {
            rewriter.locate(op);
            Verbatim.op(rewriter, op);
        }
        rewriter.locate(op);
        for (&(value, _), &array) in self.passed.iter().zip(arrays).filter(|((_, source), _)| *source == part)
        {
            let (element, scalar) = (rewriter.get(value), rewriter.new.view(array).element);
            let element = as_type(&mut rewriter.new, element, scalar);
            rewriter.new.store(element, array, &[slot]);
        }
        let yields: Vec<Value> = own.iter().map(|&position| rewriter.get(region.yields[position])).collect();
        let (body, one) = (rewriter.new.close(&yields), rewriter.new.index(1));
        let operands = [&range[..], &[one], &initial].concat();
        let results = rewriter.new.push_with_regions(old[op].kind.clone(), &operands, &[body], &types);
        own.into_iter().zip(results).for_each(|(position, result)| carried[position] = result);
    }
}

/// A `bool` is passed as a byte.
fn as_type(builder: &mut Builder, value: Value, scalar: Scalar) -> Value {
    if scalar == Scalar::Bool { builder.arith_with(Arith::Ne, value, 0) } else { builder.cast(value, scalar) }
}
