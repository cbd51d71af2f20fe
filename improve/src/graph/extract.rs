//! Picks from each class the form whose estimated error is least at some points.
//!
//! An op may shrink the error of its operands, so a choice of nodes could run in a circle. Each choice is therefore
//! a derivation of its own, built on earlier derivations and never changed.

use egg::{Id, Language};
use rustc_hash::FxHashMap;

use super::Graph;
use crate::estimate::Estimate;
use crate::points::Point;
use crate::table::estimate;
use crate::term::{Node, Terms};

const MOST_PASSES: usize = 10;

struct Derivation {
    /// Its operands are derivations.
    node: Node,
    /// As a tree.
    weight: f32,
    cost: f32,
}

pub struct Extraction {
    derivations: Vec<Derivation>,
    /// A row for each derivation, with an estimate at each point.
    estimates: Vec<Estimate>,
    width: usize,
    /// The derivation for each class.
    best: Vec<Option<Id>>,
    written: FxHashMap<Id, Id>,
}

impl Extraction {
    /// `thrift` is how many bits of mean error a unit of weight has to save. With no points, the lightest form wins.
    pub fn new(graph: &Graph, terms: &Terms, points: &[&Point], thrift: f32) -> Extraction {
        let (derivations, estimates, written) = Default::default();
        let best = vec![None; graph.nodes().len()];
        let mut found = Extraction { derivations, estimates, width: points.len(), best, written };
        let nodes = graph.classes().flat_map(|class| class.nodes.iter().map(|&node| (class.id, node, None)));
        let mut nodes: Vec<(Id, Node, Option<Node>)> = nodes.collect();
        nodes.sort_by_key(|(_, node, _)| node.children().iter().max().copied());
        for pass in 0.. {
            let count = found.derivations.len();
            for (class, node, tried) in &mut nodes {
                let is_open = pass < MOST_PASSES || found.best[usize::from(*class)].is_none();
                if is_open && node.all(|operand| found.best[usize::from(operand)].is_some()) {
                    let node = node.map_children(|operand| found.derivation(operand));
                    if tried.replace(node) != Some(node) {
                        found.offer(*class, node, terms, points, thrift);
                    }
                }
            }
            if found.derivations.len() == count {
                break;
            }
        }
        found
    }

    fn offer(&mut self, class: Id, node: Node, terms: &Terms, points: &[&Point], thrift: f32) {
        let of = |id: Id| &self.derivations[usize::from(id)];
        let weight = node.fold(node.weight(), |sum, operand| sum + of(operand).weight);
        let bar = self.best[usize::from(class)].map(|best| of(best).cost - 1e-3);
        let (start, operands) = (self.estimates.len(), node.children());
        let mut cost = thrift * weight;
        for (column, point) in points.iter().enumerate() {
            if bar.is_some_and(|bar| cost >= bar) {
                break;
            }
            let found = estimate(terms, node.head, point, |k| self.row(operands[k])[column]);
            cost += terms.format.bits(found) / points.len() as f32;
            self.estimates.push(found);
        }
        if bar.is_some_and(|bar| cost >= bar) {
            self.estimates.truncate(start);
        } else {
            self.best[usize::from(class)] = Some(self.derivations.len().into());
            self.derivations.push(Derivation { node, weight, cost });
        }
    }

    fn derivation(&self, class: Id) -> Id {
        self.best[usize::from(class)].expect("each class holds a term")
    }

    fn row(&self, derivation: Id) -> &[Estimate] {
        &self.estimates[usize::from(derivation) * self.width..][..self.width]
    }

    /// Those of the class's best form, at each point.
    pub fn estimates(&self, class: Id) -> &[Estimate] {
        self.row(self.derivation(class))
    }

    /// The most bits of error that the last op of the class's best form adds at any point.
    pub fn local_error(&self, class: Id, terms: &Terms) -> f32 {
        let derivation = self.derivation(class);
        let node = self.derivations[usize::from(derivation)].node;
        let bits = |id: Id, column: usize| terms.format.bits(self.row(id)[column]);
        let added = |column| bits(derivation, column) - node.fold(0.0, |most, id| bits(id, column).max(most));
        (0..self.width).map(added).fold(0.0, f32::max)
    }

    pub fn term(&mut self, class: Id, terms: &mut Terms) -> Id {
        self.write(self.derivation(class), terms)
    }

    fn write(&mut self, derivation: Id, terms: &mut Terms) -> Id {
        if let Some(&term) = self.written.get(&derivation) {
            return term;
        }
        let node = self.derivations[usize::from(derivation)].node.map_children(|id| self.write(id, terms));
        let term = terms.add(node);
        self.written.insert(derivation, term);
        term
    }
}
