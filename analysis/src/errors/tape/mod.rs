//! The straight-line form that every bound is computed on.
//!
//! A node is one value. Loops and memory have become leaves, which stand for any value that they could give.
//! Each node is evaluated over the leaves' whole ranges as it is added, and `boxes` does so again over parts of them.

mod boxes;
mod choices;
mod cone;
mod forward;
mod rounding;

use std::rc::Rc;

use nc_dialects::{Arith, Scalar, Span};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Hazard;
use super::bounds::Bounds;
use super::state::State;
pub use boxes::Goal;
pub use cone::{Cone, fractions};
pub use forward::Local;
pub use rounding::{Order, Rounding, growth};

/// A node's position on the tape. Its operands come before it.
pub type Id = usize;

/// How many nodes one substitution looks at. The rest stay as they are, which is only less tight.
const MOST_SUBSTITUTED: usize = 256;

#[derive(Clone)]
pub struct Node {
    pub kind: Kind,
    pub operands: SmallVec<[Id; 5]>,
    pub scalar: Scalar,
    pub span: Span,
    /// What is known of it from elsewhere: the range of the exact value, and a bound on the error.
    pub range: Bounds,
    pub most_error: f64,
    /// A bit for each unsolved state of a loop that it depends on.
    pub unknowns: u128,
}

#[derive(Clone)]
pub enum Kind {
    Leaf(Rc<Summary>),
    /// A constant, with its computed value less the exact one.
    Constant(Box<State>, Bounds),
    Op(Arith, Rounding),
    /// `(initial, terms)`, of which the second stands for all that a loop adds, summed exactly.
    Total(Rounding, Order),
    Compare(Arith),
    /// `(condition, if true, if false, the same two again)`. The first pair holds where the source and the code
    /// agree on the condition, and the second where they do not.
    Select,
    /// `(value, bound)`: the value, where it is known to stand in some relation to the bound.
    Narrowed(Relation, Witness),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Below {
        is_strict: bool,
    },
    Above {
        is_strict: bool,
    },
    /// Its size is at most the bound.
    Inside,
}

/// Who has seen a relation hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Witness {
    /// The code, in a check.
    Code,
    /// The code or the source, on the way into a branch.
    Either,
    Both,
    /// Just one of them. The ranges then hold for that one, and there is no bound on the error.
    One,
}

/// A value without the way in which it was computed.
#[derive(Clone)]
pub struct Summary {
    pub state: State,
    /// How much of the error comes from where, in fractions.
    pub shares: Vec<(Span, f64)>,
    /// Why there is no bound.
    pub fault: Option<Fault>,
    /// The parameters with no declared range that it depends on.
    pub unranged: Vec<usize>,
    pub unknowns: u128,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    pub span: Span,
    pub hazard: Hazard,
}

impl Summary {
    pub fn of(state: State) -> Summary {
        Summary { state, shares: Vec::new(), fault: None, unranged: Vec::new(), unknowns: 0 }
    }

    pub fn failed(span: Span, hazard: Hazard) -> Summary {
        Summary { fault: Some(Fault { span, hazard }), ..Summary::of(State::unbounded()) }
    }

    /// The shares are those of the larger error.
    pub fn join(self, other: Summary) -> Summary {
        let (state, unknowns) = (self.state.join(other.state), self.unknowns | other.unknowns);
        let (mut larger, smaller) =
            if other.state.error > self.state.error { (other, self) } else { (self, other) };
        larger.unranged.extend(smaller.unranged);
        larger.unranged.sort_unstable();
        larger.unranged.dedup();
        Summary { state, unknowns, fault: larger.fault.or(smaller.fault), ..larger }
    }
}

#[derive(Default)]
pub struct Tape {
    nodes: Vec<Node>,
    locals: Vec<Local>,
    /// Passes have changed values, so two uses of one value may not see the same rounding.
    pub is_rewritten: bool,
    /// How many evaluations of a node all the work so far has taken.
    pub work: usize,
}

impl std::ops::Index<Id> for Tape {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Tape {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Over the whole ranges of the leaves.
    pub fn state(&self, id: Id) -> &State {
        &self.locals[id].state
    }

    pub fn local(&self, id: Id) -> &Local {
        &self.locals[id]
    }

    pub fn add(&mut self, kind: Kind, operands: &[Id], scalar: Scalar, span: Span) -> Id {
        let own = if let Kind::Leaf(summary) = &kind { summary.unknowns } else { 0 };
        let unknowns = operands.iter().fold(own, |all, &operand| all | self.nodes[operand].unknowns);
        let (range, most_error) = (Bounds::ALL, f64::INFINITY);
        self.push(Node { kind, operands: operands.into(), scalar, span, range, most_error, unknowns })
    }

    fn push(&mut self, node: Node) -> Id {
        self.locals.push(forward::evaluate(&node, &self.locals, None));
        self.nodes.push(node);
        self.work += 1;
        self.nodes.len() - 1
    }

    pub fn leaf(&mut self, summary: Summary, scalar: Scalar, span: Span) -> Id {
        self.add(Kind::Leaf(Rc::new(summary)), &[], scalar, span)
    }

    /// A constant that has no error.
    pub fn number(&mut self, value: f64, scalar: Scalar, span: Span) -> Id {
        let state = State::exactly(Bounds::point(value), scalar);
        self.add(Kind::Constant(Box::new(state), Bounds::ZERO), &[], scalar, span)
    }

    /// Changes a node. Those that use it keep their states, so the change may only add to what is known.
    pub fn refine(&mut self, id: Id, change: impl FnOnce(&mut Node)) {
        change(&mut self.nodes[id]);
        self.locals[id] = forward::evaluate(&self.nodes[id], &self.locals, None);
    }

    /// Notes that the exact value of a node lies in a range.
    pub fn confine(&mut self, id: Id, range: Bounds) {
        self.refine(id, |node| node.range = node.range.meet(range));
    }

    /// The node that a chain of narrowings starts from.
    pub fn bare(&self, mut id: Id) -> Id {
        while let Kind::Narrowed(..) = self.nodes[id].kind {
            id = self.nodes[id].operands[0];
        }
        id
    }

    /// The first node that has the same exact value: it looks through conversions too.
    pub fn origin(&self, id: Id) -> Id {
        match self.operands_of(id, Arith::Cast) {
            Some(&[source]) if self.nodes[source].scalar.is_real() => self.origin(source),
            _ => self.bare(id),
        }
    }

    /// The operands of a node, if it is this op.
    pub fn operands_of(&self, id: Id, op: Arith) -> Option<&[Id]> {
        let node = &self.nodes[self.bare(id)];
        matches!(node.kind, Kind::Op(own, _) if own == op).then_some(&node.operands)
    }

    /// A copy of what computes `root`, with some nodes in the place of others that have the same values.
    pub fn substitute(&mut self, root: Id, replacements: &[(Id, Id)]) -> Id {
        let Some(first) = replacements.iter().map(|&(old, _)| old).min() else { return root };
        self.copy(root, first, &mut replacements.iter().copied().collect())
    }

    fn copy(&mut self, id: Id, first: Id, copies: &mut FxHashMap<Id, Id>) -> Id {
        if let Some(&copy) = copies.get(&id) {
            return copy;
        } else if id < first || copies.len() > MOST_SUBSTITUTED {
            return id;
        }
        copies.insert(id, id);
        let mut node = self.nodes[id].clone();
        node.operands.iter_mut().for_each(|operand| *operand = self.copy(*operand, first, copies));
        node.unknowns =
            node.operands.iter().fold(node.unknowns, |all, &operand| all | self.nodes[operand].unknowns);
        let copy = if node.operands == self.nodes[id].operands { id } else { self.push(node) };
        copies.insert(id, copy);
        copy
    }
}
