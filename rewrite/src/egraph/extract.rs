//! Prices the nodes of a graph, and lays out its classes so that any choice among them is a valid program.

use egg::{Id, Language};
use nc_dialects::{Arith, Scalar, Type};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::accesses::Accesses;
use super::emit::{Plan, Step};
use super::import::Import;
use super::select::{Choice, Problem};
use super::{Graph, Head, Node};
use crate::Costs;

/// The part of an invariant op's cost that falls on one iteration.
const INVARIANT_SHARE: f64 = 1.0 / 64.0;

/// Breaks ties in throughput in favour of fewer and quicker ops.
const OP_COST: f64 = 0.02;
const LATENCY_WEIGHT: f64 = 0.005;

pub struct Prices<'c, 't> {
    pub costs: &'c mut Costs<'t>,
    pub accesses: Accesses<'c>,
    /// Ops are priced as if they had this many times their lanes.
    pub lanes: u32,
}

impl Prices<'_, '_> {
    fn of(&mut self, graph: &Graph, class: Id, node: &Node) -> f64 {
        let Some(kind) = node.head.kind().filter(|_| !node.is_given()) else { return 0.0 };
        // The lanes of a mask can only be moved as integers, at a conversion each way.
        let moves_mask = node.indices().is_some() && node.ty.scalar == Scalar::Bool;
        let priced = |ty: Type| if moves_mask { Scalar::I32 } else { ty.scalar }.by(ty.lanes * self.lanes);
        let children = node.children.iter().map(|&child| &graph[child]);
        let operands: SmallVec<[Type; 3]> = children.clone().map(|child| priced(child.ty)).collect();
        let constants: SmallVec<[Option<u64>; 3]> =
            children.map(|child| child.uniform_constant().filter(|_| !moves_mask)).collect();
        let cost = self.costs.of(&kind, &operands, &constants, Some(priced(node.ty)));
        let mut throughput = f64::from(cost.throughput) * if moves_mask { 3.0 } else { 1.0 };
        if let Some(extra) = self.accesses.extra_cycles(graph, class, node) {
            throughput = throughput.min(extra.into());
        }
        // One instruction both compares and picks, on the targets for which `min` and `max` are slow.
        if picks_compared(graph, node) && self.has_slow_extremes(node.ty) {
            throughput = 0.0;
        }
        // A permute of a product, even a free one, keeps it from fusing into an addition.
        let may_fuse = |origin: Node| origin.arith() == Some(Arith::Mul) && origin.model.may_fuse();
        if node.indices().is_some() && node.all(|child| may_fuse(graph.origin(child))) {
            throughput +=
                f64::from(self.costs.of(&Arith::Add.into(), &[node.ty; 2], &[], Some(node.ty)).throughput);
        }
        let price = throughput + LATENCY_WEIGHT * f64::from(cost.latency) + OP_COST;
        if node.all(|child| graph[child].is_invariant) { price * INVARIANT_SHARE } else { price }
    }

    fn has_slow_extremes(&mut self, ty: Type) -> bool {
        let [extreme, sum] =
            [Arith::Min, Arith::Add].map(|op| self.costs.of(&op.into(), &[ty; 2], &[], Some(ty)));
        extreme.throughput > sum.throughput
    }
}

fn picks_compared(graph: &Graph, node: &Node) -> bool {
    let (Some(Arith::Select), &[condition, first, second]) = (node.arith(), &node.children[..]) else {
        return false;
    };
    let (compared, [first, second]) =
        (graph.origin(condition), [first, second].map(|class| graph.find(class)));
    let is_pair = compared.children[..] == [first, second] || compared.children[..] == [second, first];
    node.ty.scalar.is_float() && compared.arith() == Some(Arith::Lt) && is_pair
}

/// A way to compute the region's values that costs less than its ops do, if one is found.
pub fn cheaper(import: &Import, prices: &mut Prices) -> Option<Plan> {
    let graph = &import.graph;
    let layout = Layout::new(import, prices);
    let slot = |class: Id| layout.slots.get(&graph.find(class)).copied();
    let roots: Vec<usize> = import.roots.iter().map(|&root| slot(root)).collect::<Option<_>>()?;
    let mut uses = vec![0; layout.classes.len()];
    let operands = import.ops.iter().flat_map(|imported| &imported.node.children);
    operands.chain(&import.roots).filter_map(|&class| slot(class)).for_each(|used| uses[used] += 1);

    let before: f64 =
        import.ops.iter().map(|imported| prices.of(graph, imported.class, &imported.node)).sum();
    let picks = Problem { choices: &layout.choices, roots: &roots }.solve(&uses, before)?;
    let step = |((pick, &class), choices): ((&Option<usize>, &Id), &Vec<Choice>)| {
        let choice = &choices[(*pick)?];
        Some(Step {
            node: choice.node.clone(),
            operands: choice.operands.clone(),
            span: graph.span_of(class),
        })
    };
    let steps = picks.iter().zip(&layout.classes).zip(&layout.choices).map(step).collect();
    let ops = import.ops.iter().filter_map(|imported| {
        slot(imported.class).filter(|&slot| picks[slot].is_some()).map(|slot| (imported.op, slot))
    });
    Some(Plan { steps, ops: ops.collect() })
}

/// Classes in an order in which each keeps only the nodes whose operands come before it.
#[derive(Default)]
struct Layout<'g> {
    classes: Vec<Id>,
    slots: FxHashMap<Id, usize>,
    choices: Vec<Vec<Choice<'g>>>,
    /// The position in the region after which any choice for the class can be computed.
    ready: Vec<usize>,
    /// The least cost of a path from the leaves.
    heights: Vec<f64>,
    /// The position of the first op that computes each class, for those that the region computes.
    deadlines: FxHashMap<Id, usize>,
}

impl<'g> Layout<'g> {
    fn new(import: &'g Import, prices: &mut Prices) -> Layout<'g> {
        let mut layout = Layout::default();
        for imported in &import.ops {
            layout.deadlines.entry(import.graph.find(imported.class)).or_insert(imported.position);
        }
        for mut waiting in components(import) {
            // Within a cycle the cheapest class goes first, so that the others may be made from it.
            while !waiting.is_empty() {
                let count = waiting.len();
                if count > 1 {
                    waiting.sort_by_cached_key(|&class| {
                        layout.height(&layout.usable(import, prices, class)).to_bits()
                    });
                }
                waiting.retain(|&class| !layout.place(import, prices, class));
                if waiting.len() == count {
                    break;
                }
            }
        }
        layout
    }

    /// Returns whether the class has a usable node yet.
    fn place(&mut self, import: &'g Import, prices: &mut Prices, class: Id) -> bool {
        let choices = self.usable(import, prices, class);
        let Some(ready) = choices.iter().map(|choice| self.ready(import, choice)).max() else { return false };
        self.slots.insert(class, self.classes.len());
        self.classes.push(class);
        self.ready.push(ready);
        self.heights.push(self.height(&choices));
        self.choices.push(choices);
        true
    }

    /// The nodes whose operands are placed and known in time. The program's own op is first, to win ties.
    fn usable(&self, import: &'g Import, prices: &mut Prices, class: Id) -> Vec<Choice<'g>> {
        let graph = &import.graph;
        let deadline = self.deadlines.get(&class);
        let choice = |node: &'g Node| {
            let operands =
                node.children.iter().map(|child| self.slots.get(child).copied()).collect::<Option<_>>()?;
            let choice = Choice { node, operands, cost: prices.of(graph, class, node) };
            deadline.is_none_or(|&deadline| self.ready(import, &choice) < deadline).then_some(choice)
        };
        let mut choices: Vec<Choice> = candidates(graph, class).filter_map(choice).collect();
        if deadline.is_some() && choices.len() > 1 {
            let origin = graph.origin(class);
            choices.sort_by_key(|choice| *choice.node != origin);
        }
        choices
    }

    fn ready(&self, import: &Import, choice: &Choice) -> usize {
        if let Head::Leaf { value, .. } = choice.node.head {
            return import.positions.get(&value).copied().unwrap_or(0);
        }
        choice.operands.iter().map(|&slot| self.ready[slot]).max().unwrap_or(0)
    }

    fn height(&self, choices: &[Choice]) -> f64 {
        let of = |choice: &Choice| {
            choice.cost + choice.operands.iter().map(|&slot| self.heights[slot]).fold(0.0, f64::max)
        };
        choices.iter().map(of).fold(f64::INFINITY, f64::min)
    }
}

/// The nodes of a class that are worth a look.
fn candidates(graph: &Graph, class: Id) -> impl Iterator<Item = &Node> {
    let known = &graph[class];
    graph.all_nodes(class).iter().filter(move |node| match known.constant {
        Some(_) => matches!(node.head, Head::Const(_)),
        None => node.is_given() == known.is_given,
    })
}

/// The classes that the roots may need, in strongly connected components, operands first.
fn components(import: &Import) -> Vec<Vec<Id>> {
    let graph = &import.graph;
    let mut needs: DiGraph<Id, ()> = DiGraph::new();
    let mut vertices: FxHashMap<Id, NodeIndex> = FxHashMap::default();
    let mut vertex =
        |needs: &mut DiGraph<Id, ()>, class| *vertices.entry(class).or_insert_with(|| needs.add_node(class));
    for &root in &import.roots {
        vertex(&mut needs, graph.find(root));
    }
    let mut next = 0;
    while next < needs.node_count() {
        let user = NodeIndex::new(next);
        for &child in candidates(graph, needs[user]).flat_map(|node| &node.children) {
            let operand = vertex(&mut needs, child);
            needs.add_edge(user, operand, ());
        }
        next += 1;
    }
    let classes = |component: Vec<NodeIndex>| component.into_iter().map(|vertex| needs[vertex]).collect();
    kosaraju_scc(&needs).into_iter().map(classes).collect()
}
