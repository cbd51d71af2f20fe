//! Turns the pure ops of a region into a graph.

use cranelift_entity::SecondaryMap;
use egg::Id;
use nc_analysis::{Nesting, Ranges};
use nc_dialects::{Dialect, Effect, Function, Kind, Op, OpData, Region, Scalar, Target, Value};
use rustc_hash::FxHashMap;

use super::{Graph, Head, Node};
use crate::sums::butterflies_with_zero;
use crate::timing::Timing;

/// How many ops deep the rules see into values from outside the region.
const OUTER_DEPTH: u32 = 1;

/// A pure op of the region.
pub struct Imported {
    pub op: Op,
    /// Counts the region's ops from 1.
    pub position: usize,
    pub node: Node,
    pub class: Id,
}

pub struct Import<'f> {
    pub graph: Graph,
    pub ops: Vec<Imported>,
    /// The classes that something outside the graph uses.
    pub roots: Vec<Id>,
    /// The position of the op that defines each leaf, for those in the region.
    pub positions: FxHashMap<Value, usize>,
    function: &'f Function,
    nesting: &'f Nesting<'f>,
    /// What is defined outside this op counts as invariant. With no loop around the region it is the
    /// region's owner, so that the tail of a loop takes the same form as its body.
    scope: Option<Op>,
    classes: FxHashMap<Value, Id>,
}

impl<'f> Import<'f> {
    pub fn new(
        function: &'f Function,
        nesting: &'f Nesting<'f>,
        uses: &SecondaryMap<Value, u32>,
        region: Region,
    ) -> Import<'f> {
        let scope =
            function[region].ops.first().and_then(|&op| nesting.innermost_loop(op)).or(nesting.owner(region));
        let (graph, ops, roots, positions, classes) = Default::default();
        let mut import = Import { graph, ops, roots, positions, function, nesting, scope, classes };
        let kept = butterflies_with_zero(function, region);
        let mut inner_uses: FxHashMap<Value, u32> = FxHashMap::default();
        for (&op, position) in function[region].ops.iter().zip(1..) {
            let data = &function[op];
            if matches!(data.kind, Kind::Const(_)) {
                continue;
            }
            let node = if kept.contains(&op) { None } else { import.node(data, OUTER_DEPTH) };
            let Some(node) = node else {
                import.positions.extend(data.results.iter().map(|&result| (result, position)));
                continue;
            };
            data.operands.iter().for_each(|&operand| *inner_uses.entry(operand).or_default() += 1);
            let class = import.graph.add(node.clone());
            import.classes.insert(data.results[0], class);
            import.ops.push(Imported { op, position, node, class });
        }
        let escapes = |imported: &&Imported| {
            let result = function[imported.op].results[0];
            uses[result] > inner_uses.get(&result).copied().unwrap_or(0)
        };
        import.roots = import.ops.iter().filter(escapes).map(|imported| imported.class).collect();
        import
    }

    /// Tells the graph what is known of the floats that its ops use.
    pub fn add_facts(&mut self, ranges: Option<&Ranges>, timing: Option<&Timing>) {
        for &Imported { op, class, ref node, .. } in &self.ops {
            let (data, user) = (&self.function[op], self.graph[class].oldest);
            if timing.is_some_and(|timing| timing.is_late(data.results[0], self.nesting.innermost_loop(op))) {
                self.graph.facts.recurrent.insert(user);
            }
            let Some(ranges) = ranges else { continue };
            for (&value, &operand) in data.operands.iter().zip(&node.children) {
                let operand = self.graph[operand].oldest;
                let facts = &mut self.graph.facts;
                facts.ranges.extend(ranges.of(value).float().map(|range| (operand, range)));
                facts
                    .operand_ranges
                    .extend(ranges.at(value, op).float().map(|range| ((user, operand), range)));
            }
        }
    }

    /// How many lanes each op will have once its loop is vectorised, for every lane that it has now.
    pub fn likely_lanes(&self, target: &Target) -> u32 {
        let in_loop = self.scope.is_some_and(|op| self.function[op].kind.is_loop());
        if self.function.dialect != Dialect::Numeric || !in_loop {
            return 1;
        }
        let scalars = self.classes.values().map(|&class| self.graph[class].ty.scalar);
        let narrowest = scalars.filter(|&scalar| scalar != Scalar::Bool).map(Scalar::bytes).min();
        narrowest.map_or(1, |bytes| target.lanes(bytes))
    }

    /// The node for an op, if it is pure.
    fn node(&mut self, data: &OpData, depth: u32) -> Option<Node> {
        let function = self.function;
        let head = Head::of(&data.kind).filter(|_| function.effect_of(data) == Effect::None)?;
        let children = data.operands.iter().map(|&operand| self.class(operand, depth)).collect();
        self.graph.span = data.span;
        Some(Node { head, ty: function.ty(data.results[0]), model: data.model, children })
    }

    fn class(&mut self, value: Value, depth: u32) -> Id {
        if let Some(&class) = self.classes.get(&value) {
            return class;
        }
        let function = self.function;
        let is_constant = function.constant(value).is_some();
        let producer = function.producer(value).filter(|_| depth > 0 || is_constant);
        let definition = producer.and_then(|data| self.node(data, depth.saturating_sub(1)));
        let defined = definition.map(|node| self.graph.add(node));
        let class = defined.filter(|_| is_constant).unwrap_or_else(|| {
            let is_invariant = self.scope.is_some_and(|op| !self.nesting.defines(op, value));
            let leaf = self.graph.add(Node::new(Head::Leaf { value, is_invariant }, &[], function.ty(value)));
            self.graph.union(leaf, defined.unwrap_or(leaf));
            leaf
        });
        self.classes.insert(value, class);
        class
    }
}
