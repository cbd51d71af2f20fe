//! The nodes that one result depends on, and the backward pass over them.

use std::collections::{BTreeMap, BinaryHeap};

use nc_dialects::{Arith, Span};

use super::forward::{Local, evaluate};
use super::{Fault, Id, Kind, Node, Tape};
use crate::errors::Hazard;
use crate::errors::bounds::Bounds;
use crate::errors::state::State;

pub struct Cone {
    /// In the order of the tape, with operands that are positions here. The result is the last.
    pub nodes: Vec<Node>,
    pub ids: Vec<Id>,
    /// The positions of the nodes whose ranges may be split: the leaves that have more than one value, and what the
    /// comparisons that rounding may flip are about. Boxes of leaves alone would close in on a flip too slowly.
    pub inputs: Vec<usize>,
    is_rewritten: bool,
    /// From the last evaluation.
    pub locals: Vec<Local>,
    pub adjoints: Vec<Bounds>,
    pub work: usize,
}

impl Cone {
    pub fn of(tape: &Tape, root: Id) -> Cone {
        let (mut ids, mut pending) = (Vec::new(), BinaryHeap::from([root]));
        while let Some(id) = pending.pop() {
            if ids.last() != Some(&id) {
                ids.push(id);
                pending.extend(&tape[id].operands);
            }
        }
        ids.reverse();
        let node = |&id: &Id| {
            let operands = tape[id].operands.iter().map(|operand| ids.partition_point(|id| id < operand));
            Node { operands: operands.collect(), ..tape[id].clone() }
        };
        let nodes: Vec<Node> = ids.iter().map(node).collect();
        let mut is_compared = vec![false; nodes.len()];
        for (position, node) in nodes.iter().enumerate().rev() {
            let asks = match node.kind {
                Kind::Compare(_) => tape.state(ids[position]).error > 0.0,
                Kind::Op(Arith::Abs, _) | Kind::Narrowed(..) => std::mem::take(&mut is_compared[position]),
                _ => false,
            };
            node.operands.iter().for_each(|&operand| is_compared[operand] |= asks);
        }
        let is_input = |&position: &usize| {
            let width = tape.state(ids[position]).exact.width();
            match nodes[position].kind {
                Kind::Leaf(_) => width > 0.0,
                Kind::Op(..) => is_compared[position] && width > 0.0 && width.is_finite(),
                _ => false,
            }
        };
        let inputs = (0..nodes.len()).filter(is_input).collect();
        let locals = ids.iter().map(|&id| *tape.local(id)).collect();
        Cone { nodes, ids, inputs, is_rewritten: tape.is_rewritten, locals, adjoints: Vec::new(), work: 0 }
    }

    /// The ranges of the inputs, before any evaluation has narrowed them.
    pub fn whole(&self) -> Vec<Bounds> {
        self.inputs.iter().map(|&position| self.locals[position].state.exact).collect()
    }

    /// A box with each leaf at its value in `values`. The other inputs follow from those.
    pub fn point(&self, parts: &[Bounds], values: impl Iterator<Item = f64>) -> Vec<Bounds> {
        let each = |((&input, &part), value): ((&usize, &Bounds), f64)| match self.nodes[input].kind {
            Kind::Leaf(_) => Bounds::point(value),
            _ => part,
        };
        self.inputs.iter().zip(parts).zip(values).map(each).collect()
    }

    /// The state of the result for these ranges of the inputs, by the forward pass alone.
    pub fn forward(&mut self, parts: &[Bounds]) -> State {
        let mut parts = self.inputs.iter().zip(parts).peekable();
        for (position, node) in self.nodes.iter().enumerate() {
            let part = parts.next_if(|&(&input, _)| input == position).map(|(_, &part)| part);
            if part.is_some() || !node.operands.is_empty() {
                self.locals[position] = evaluate(node, &self.locals, part);
            }
        }
        self.work += self.nodes.len();
        self.locals[self.nodes.len() - 1].state
    }

    /// The same, with the error that both passes leave.
    pub fn evaluate(&mut self, parts: &[Bounds]) -> State {
        let state = self.forward(parts);
        State { error: state.error.min(self.backward().most()), ..state }
    }

    /// Finds how the result moves with each node, and gives its computed value less the exact one.
    pub fn backward(&mut self) -> Bounds {
        self.adjoints.clear();
        self.adjoints.resize(self.nodes.len(), Bounds::ZERO);
        self.adjoints[self.nodes.len() - 1] = Bounds::ONE;
        let mut total = Bounds::ZERO;
        for (position, (node, local)) in self.nodes.iter().zip(&self.locals).enumerate().rev() {
            let adjoint = self.adjoints[position];
            if adjoint == Bounds::ZERO {
                continue;
            }
            let loosened =
                |share: Bounds| if self.is_rewritten { Bounds::around(share.most()) } else { share };
            total = total + loosened(adjoint * local.own);
            for (&operand, &partial) in node.operands.iter().zip(&local.partials) {
                if self.locals[operand].spread > 0.0 {
                    self.adjoints[operand] = self.adjoints[operand] + loosened(adjoint * partial);
                }
            }
        }
        total
    }

    /// Where the error of the last evaluation comes from.
    pub fn shares(&self) -> Vec<(Span, f64)> {
        let mut shares: BTreeMap<Span, f64> = BTreeMap::new();
        for ((node, local), &adjoint) in self.nodes.iter().zip(&self.locals).zip(&self.adjoints) {
            let size = (adjoint * local.own).most();
            let inherited = if let Kind::Leaf(summary) = &node.kind { &summary.shares[..] } else { &[] };
            let own = inherited.is_empty().then_some((node.span, 1.0));
            for (span, fraction) in
                inherited.iter().copied().chain(own).filter(|_| size > 0.0 && size.is_finite())
            {
                *shares.entry(span).or_default() += size * fraction;
            }
        }
        fractions(shares)
    }

    /// The nodes on which the result of the last evaluation rests: all but those of branches not taken.
    pub fn live(&self) -> Vec<usize> {
        let mut is_live = vec![false; self.nodes.len()];
        is_live[self.nodes.len() - 1] = true;
        for (position, node) in self.nodes.iter().enumerate().rev() {
            let counts = |&(place, _): &(usize, &Id)| match node.kind {
                Kind::Select => {
                    place == 0
                        || place < 3
                            && self.locals[node.operands[0]].state.computed.contains(2.0 - place as f64)
                }
                Kind::Narrowed(..) => place == 0,
                _ => true,
            };
            if is_live[position] && !self.locals[position].state.is_dead() {
                node.operands
                    .iter()
                    .enumerate()
                    .filter(counts)
                    .for_each(|(_, &operand)| is_live[operand] = true);
            }
        }
        (0..self.nodes.len()).filter(|&position| is_live[position]).collect()
    }

    /// The first thing that left the last evaluation without a bound.
    pub fn fault(&self) -> Option<Fault> {
        let unbounded = self.live().into_iter().filter(|&position| !self.locals[position].state.is_bounded());
        let mut faults = unbounded.map(|position| match &self.nodes[position] {
            Node { kind: Kind::Leaf(summary), .. } => summary.fault,
            node => self.locals[position]
                .hazard
                .filter(|&hazard| hazard != Hazard::Subnormal)
                .map(|hazard| Fault { span: node.span, hazard }),
        });
        faults.find_map(|fault| fault)
    }
}

/// Sizes as parts of their sum, largest first.
pub fn fractions(sizes: BTreeMap<Span, f64>) -> Vec<(Span, f64)> {
    let total: f64 = sizes.values().sum();
    let mut shares: Vec<(Span, f64)> = sizes.into_iter().map(|(span, size)| (span, size / total)).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares
}
