//! The e-graph's language, and what is known of each class.

use std::ops::Index;
use std::sync::Arc;

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use nc_dialects::{ANY_LANE, Arith, Environment, FpModel, Kind, Provision, Span, Type, Value, Vector};
use smallvec::SmallVec;

use super::facts::Facts;

/// This many indices of a permute count as one node towards a graph's size.
const LANES_PER_NODE: usize = 16;

const MOST_MATCHED_NODES: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Head {
    /// A value that is computed elsewhere, or by an op that is not pure.
    Leaf {
        value: Value,
        is_invariant: bool,
    },
    Const(Arc<[u64]>),
    Arith(Arith),
    Vector(Vector),
    /// Its operand, which a conditional rule lets stand for the class with this oldest node. The two classes stay
    /// apart, since they are not equal, so no such rule can lead to a contradiction.
    Substitute {
        replaces: Id,
        /// What to tell the user, unless the rule is proved exact.
        remark: Option<(&'static str, Provision)>,
    },
}

impl Head {
    pub fn of(kind: &Kind) -> Option<Head> {
        match kind {
            Kind::Const(lanes) => Some(Head::Const(lanes.clone())),
            Kind::Arith(op) => Some(Head::Arith(*op)),
            Kind::Vector(op) => Some(Head::Vector(op.clone())),
            Kind::Control(_) | Kind::Memory(_) | Kind::Machine(_) => None,
        }
    }

    pub fn kind(&self) -> Option<Kind> {
        match self {
            Head::Leaf { .. } | Head::Substitute { .. } => None,
            Head::Const(lanes) => Some(Kind::Const(lanes.clone())),
            Head::Arith(op) => Some((*op).into()),
            Head::Vector(op) => Some(op.clone().into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node {
    pub head: Head,
    pub ty: Type,
    /// The default, unless the op computes with floats.
    pub model: FpModel,
    pub children: SmallVec<[Id; 3]>,
}

impl Node {
    pub fn new(head: Head, children: &[Id], ty: Type) -> Node {
        Node { head, ty, model: FpModel::default(), children: children.into() }
    }

    pub fn arith(&self) -> Option<Arith> {
        if let Head::Arith(op) = self.head { Some(op) } else { None }
    }

    /// The indices of a permute.
    pub fn indices(&self) -> Option<&[u32]> {
        if let Head::Vector(Vector::Permute(indices)) = &self.head { Some(indices) } else { None }
    }

    /// Whether the node costs nothing, so that no other way to compute it is of interest.
    pub fn is_given(&self) -> bool {
        matches!(self.head, Head::Leaf { .. } | Head::Const(_))
    }
}

impl Language for Node {
    type Discriminant = Option<Arith>;

    fn discriminant(&self) -> Option<Arith> {
        self.arith()
    }

    fn matches(&self, other: &Node) -> bool {
        (&self.head, self.ty, self.model, self.len()) == (&other.head, other.ty, other.model, other.len())
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

/// What is known of a class.
#[derive(Debug)]
pub struct Class {
    pub ty: Type,
    pub constant: Option<Arc<[u64]>>,
    /// It can be computed before the enclosing loop.
    pub is_invariant: bool,
    /// It holds a leaf or a constant.
    pub is_given: bool,
    /// The node that was added first.
    pub oldest: Id,
}

impl Class {
    /// The bits of a constant whose lanes are all the same.
    pub fn uniform_constant(&self) -> Option<u64> {
        let lanes = self.constant.as_ref()?;
        lanes.iter().all(|&lane| lane == lanes[0]).then_some(lanes[0])
    }
}

struct Folding;

impl Analysis<Node> for Folding {
    type Data = Class;

    fn make(egraph: &mut EGraph<Node, Folding>, node: &Node, id: Id) -> Class {
        let is_invariant = match node.head {
            Head::Leaf { is_invariant, .. } => is_invariant,
            Head::Substitute { .. } => false,
            Head::Const(_) | Head::Arith(_) | Head::Vector(_) => {
                node.all(|child| egraph[child].data.is_invariant)
            }
        };
        Class {
            ty: node.ty,
            constant: fold(egraph, node),
            is_invariant,
            is_given: node.is_given(),
            oldest: id,
        }
    }

    fn merge(&mut self, class: &mut Class, other: Class) -> DidMerge {
        assert_eq!(class.ty, other.ty, "a rule equated values of different types");
        class.is_given |= other.is_given;
        class.oldest = class.oldest.min(other.oldest);
        let agree = |a: &mut Arc<[u64]>, b: Arc<[u64]>| {
            assert_eq!(*a, b, "a rule equated different constants");
            DidMerge(false, false)
        };
        egg::merge_option(&mut class.constant, other.constant, agree)
            | egg::merge_max(&mut class.is_invariant, other.is_invariant)
    }

    fn modify(egraph: &mut EGraph<Node, Folding>, id: Id) {
        let class = &egraph[id].data;
        if let Some(lanes) = class.constant.clone() {
            let constant = egraph.add(Node::new(Head::Const(lanes), &[], class.ty));
            egraph.union(id, constant);
        }
    }
}

/// Unspecified lanes and the bits of a computed NaN are left unknown, as equal nodes may differ in them.
fn fold(egraph: &EGraph<Node, Folding>, node: &Node) -> Option<Arc<[u64]>> {
    let operands: SmallVec<[&[u64]; 3]> =
        node.children.iter().map(|&child| egraph[child].data.constant.as_deref()).collect::<Option<_>>()?;
    match &node.head {
        Head::Leaf { .. } | Head::Substitute { .. } => None,
        Head::Const(lanes) => Some(lanes.clone()),
        Head::Arith(op) => {
            let from = egraph[*node.children.last()?].data.ty.scalar;
            let lanes = op.evaluate_lanes(from, node.ty.scalar, &operands)?;
            // The builder knows whether the kernel flushes, and folds the rest.
            let flushed = Environment::flushing(true).evaluate_lanes(*op, from, node.ty.scalar, &operands)?;
            (flushed == lanes && !lanes.iter().any(|&lane| node.ty.scalar.is_nan(lane))).then(|| lanes.into())
        }
        Head::Vector(Vector::Permute(indices)) if indices.contains(&ANY_LANE) => None,
        Head::Vector(op) => Some(op.evaluate(&operands.concat(), node.ty, 0).into()),
    }
}

/// Classes of equal values. Indexing it gives what is known of one.
pub struct Graph {
    egraph: EGraph<Node, Folding>,
    /// By node.
    spans: Vec<Span>,
    /// Given to each new node.
    pub span: Span,
    /// The oldest node of the class that rules are being tried on.
    pub(super) subject: Id,
    pub(super) facts: Facts,
    size: usize,
}

impl Default for Graph {
    fn default() -> Graph {
        let (spans, span, subject, facts) = Default::default();
        Graph { egraph: EGraph::new(Folding), spans, span, subject, facts, size: 0 }
    }
}

impl Index<Id> for Graph {
    type Output = Class;

    fn index(&self, class: Id) -> &Class {
        &self.egraph[class].data
    }
}

impl Graph {
    /// The class of a node. Commuted forms share one, which spares the graph a rule for that.
    pub fn add(&mut self, mut node: Node) -> Id {
        if node.arith().is_some_and(Arith::is_commutative) {
            let mut commuted = node.clone();
            commuted.children.swap(0, 1);
            if let Some(class) = self.egraph.lookup(&mut commuted) {
                return class;
            }
            if self[node.children[0]].constant.is_some() {
                node = commuted;
            }
        }
        let size = 1 + node.indices().map_or(0, |indices| indices.len() / LANES_PER_NODE);
        let class = self.egraph.add(node);
        if self.spans.len() < self.node_count() {
            self.spans.resize(self.node_count(), self.span);
            self.size += size;
        }
        class
    }

    pub fn arith(&mut self, op: Arith, children: &[Id], ty: Type, model: FpModel) -> Id {
        if op == Arith::Cast && self[children[0]].ty == ty {
            return children[0];
        }
        let mut node = Node::new(Head::Arith(op), children, ty);
        if self.computes_with_floats(&node) {
            node.model = model;
        }
        self.add(node)
    }

    pub fn constant(&mut self, ty: Type, lanes: impl IntoIterator<Item = u64>) -> Id {
        self.add(Node::new(Head::Const(lanes.into_iter().collect()), &[], ty))
    }

    /// A constant with these bits in every lane.
    pub fn bits(&mut self, ty: Type, bits: u64) -> Id {
        self.constant(ty, std::iter::repeat_n(bits, ty.lanes as usize))
    }

    pub fn computes_with_floats(&self, node: &Node) -> bool {
        node.ty.scalar.is_float() || node.any(|child| self[child].ty.scalar.is_float())
    }

    pub fn find(&self, class: Id) -> Id {
        self.egraph.find(class)
    }

    /// The nodes of a class that a rule should look at. One that has the class itself for an operand, or
    /// is one of very many, would make matching slow and find little.
    pub fn nodes(&self, class: Id) -> impl Iterator<Item = &Node> {
        let first = self.all_nodes(class).iter().take(MOST_MATCHED_NODES);
        first.filter(move |node| self[class].constant.is_none() && !self.is_circular(class, node))
    }

    pub(super) fn is_circular(&self, class: Id, node: &Node) -> bool {
        node.any(|child| self.find(child) == self.find(class))
    }

    pub(super) fn all_nodes(&self, class: Id) -> &[Node] {
        &self.egraph[class].nodes
    }

    /// The node that was given this id when it was added.
    pub fn node(&self, id: Id) -> Node {
        self.egraph.id_to_node(id).clone().map_children(|child| self.find(child))
    }

    /// The oldest node of a class: for a value of the program, the op that computes it there.
    pub fn origin(&self, class: Id) -> Node {
        self.node(self[class].oldest)
    }

    pub(super) fn span_of(&self, class: Id) -> Span {
        self.spans[usize::from(self[class].oldest)]
    }

    /// Makes this class the subject, and gives its span to the nodes added from now on.
    pub(super) fn locate(&mut self, class: Id) {
        (self.span, self.subject) = (self.span_of(class), self[class].oldest);
    }

    pub(super) fn node_count(&self) -> usize {
        self.egraph.nodes().len()
    }

    /// The number of nodes, with long permutes counting for more.
    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn union(&mut self, first: Id, second: Id) -> bool {
        self.egraph.union(first, second)
    }

    pub(super) fn rebuild(&mut self) {
        self.egraph.rebuild();
    }
}
