//! Expressions over the floats of one type, each stored once.

use std::fmt;

use egg::{Id, Language};
use nc_dialects::{Arith, Origin, Scalar, Traced};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::estimate::{Estimate, Format};
use crate::ratio::Ratio;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Head {
    Variable(usize),
    /// A position in [`Terms::constants`].
    Constant(usize),
    Op(Arith),
}

/// One op. Its operands are terms, or in the e-graph classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node {
    pub head: Head,
    operands: [Id; 3],
}

impl Node {
    pub fn new(head: Head, operands: &[Id]) -> Node {
        Node { head, operands: std::array::from_fn(|k| operands.get(k).copied().unwrap_or_default()) }
    }

    pub fn op(&self) -> Option<Arith> {
        if let Head::Op(op) = self.head { Some(op) } else { None }
    }

    /// The same with its first two operands exchanged, if that changes nothing.
    pub fn commuted(mut self) -> Option<Node> {
        self.operands.swap(0, 1);
        self.op().is_some_and(Arith::is_commutative).then_some(self)
    }

    /// What it adds to the time and the length of a form.
    pub fn weight(&self) -> f32 {
        match self.op() {
            None => 0.1,
            Some(Arith::Neg | Arith::Abs) => 0.5,
            Some(Arith::Div | Arith::Sqrt) => 1.5,
            Some(Arith::Fma) => 2.1,
            Some(Arith::Pow) => 4.0,
            Some(op) if op.is_math() => 3.0,
            Some(_) => 1.0,
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}", self.head)
    }
}

impl Language for Node {
    type Discriminant = Head;

    fn discriminant(&self) -> Head {
        self.head
    }

    fn matches(&self, other: &Node) -> bool {
        self.head == other.head
    }

    fn children(&self) -> &[Id] {
        &self.operands[..self.op().map_or(0, Arith::arity)]
    }

    fn children_mut(&mut self) -> &mut [Id] {
        let count = self.op().map_or(0, Arith::arity);
        &mut self.operands[..count]
    }
}

pub struct Constant {
    /// As source.
    pub text: String,
    /// Without one, algebra takes it for an unknown.
    pub ratio: Option<Ratio>,
    pub estimate: Estimate,
    /// What it stands for, if it is the user's.
    pub traced: Option<Traced>,
}

/// Each term is numbered after its operands.
pub struct Terms {
    pub format: Format,
    pub constants: Vec<Constant>,
    nodes: Vec<Node>,
    known: FxHashMap<Node, Id>,
    ratios: FxHashMap<Ratio, Id>,
    texts: FxHashMap<String, Id>,
}

impl std::ops::Index<Id> for Terms {
    type Output = Node;

    fn index(&self, term: Id) -> &Node {
        &self.nodes[usize::from(term)]
    }
}

impl Terms {
    pub fn new(scalar: Scalar) -> Terms {
        let (constants, nodes, known, ratios, texts) = Default::default();
        Terms { format: Format::new(scalar), constants, nodes, known, ratios, texts }
    }

    /// Operands that commute keep the order in which they were first seen.
    pub fn add(&mut self, node: Node) -> Id {
        if let Some(&term) = self.known.get(&node).or_else(|| self.known.get(&node.commuted()?)) {
            return term;
        }
        let term = Id::from(self.nodes.len());
        self.nodes.push(node);
        self.known.insert(node, term);
        term
    }

    pub fn apply(&mut self, op: Arith, operands: &[Id]) -> Id {
        self.add(Node::new(Head::Op(op), operands))
    }

    pub fn variable(&mut self, position: usize) -> Id {
        self.add(Node::new(Head::Variable(position), &[]))
    }

    /// A number keeps the text with which it was first seen.
    pub fn add_constant(&mut self, constant: Constant) -> Id {
        let known = constant.ratio.map_or(self.texts.get(&constant.text), |ratio| self.ratios.get(&ratio));
        if let Some(&term) = known {
            return term;
        }
        let term = self.add(Node::new(Head::Constant(self.constants.len()), &[]));
        match constant.ratio {
            Some(ratio) => self.ratios.insert(ratio, term),
            None => self.texts.insert(constant.text.clone(), term),
        };
        self.constants.push(constant);
        term
    }

    pub fn number(&mut self, ratio: Ratio) -> Id {
        if let Some(&term) = self.ratios.get(&ratio) {
            return term;
        }
        let format = self.format;
        let (text, value) =
            ratio.decimal().map(|text| (text.clone(), format.parse(&text))).unwrap_or_else(|| {
                let [above, below] = [ratio.numerator, ratio.denominator].map(|part| format!("{part}.0"));
                (format!("{above} / {below}"), format.round(format.parse(&above) / format.parse(&below)))
            });
        let estimate = format.constant(value, Ratio::of_float(value) == Some(ratio));
        self.add_constant(Constant { text, ratio: Some(ratio), estimate, traced: None })
    }

    pub fn pi(&mut self) -> Id {
        let (scalar, value) = (self.format.scalar, self.format.round(std::f64::consts::PI));
        let traced = Some(Traced { scalar, bits: scalar.round(value), origin: Some(Origin::Pi.into()) });
        let estimate = self.format.constant(value, false);
        self.add_constant(Constant { text: "PI".into(), ratio: None, estimate, traced })
    }

    /// A float that is only compared with.
    pub fn threshold(&mut self, value: f64) -> Id {
        let text = self.format.literal(value);
        self.add_constant(Constant { text, ratio: None, estimate: Estimate::exact(value), traced: None })
    }

    pub fn constant(&self, term: Id) -> Option<&Constant> {
        if let Head::Constant(position) = self[term].head { Some(&self.constants[position]) } else { None }
    }

    pub fn ratio(&self, term: Id) -> Option<Ratio> {
        self.constant(term)?.ratio
    }

    pub fn operands_of(&self, term: Id, op: Arith) -> Option<&[Id]> {
        (self[term].op() == Some(op)).then(|| self[term].children())
    }

    /// A term and all that it is made of, operands first.
    pub fn parts(&self, root: Id) -> Vec<Id> {
        let (mut parts, mut seen) = (vec![root], FxHashSet::from_iter([root]));
        let mut next = 0;
        while let Some(&term) = parts.get(next) {
            parts.extend(self[term].children().iter().filter(|&&operand| seen.insert(operand)));
            next += 1;
        }
        parts.sort_unstable();
        parts
    }

    /// The variables that a term depends on.
    pub fn variables(&self, root: Id) -> Vec<Id> {
        self.parts(root).into_iter().filter(|&part| matches!(self[part].head, Head::Variable(_))).collect()
    }

    /// The weight of its ops, counting those that are shared once.
    pub fn weight(&self, root: Id) -> f32 {
        self.parts(root).into_iter().map(|part| self[part].weight()).sum()
    }

    pub fn substitute(&mut self, root: Id, old: Id, new: Id) -> Id {
        let mut copies = FxHashMap::default();
        for part in self.parts(root) {
            let copy = if part == old { new } else { self.add(self[part].map_children(|id| copies[&id])) };
            copies.insert(part, copy);
        }
        copies[&root]
    }
}
