//! The estimates of terms at a list of points. Terms that share parts share the work.

use std::rc::Rc;

use egg::{Id, Language};
use rustc_hash::FxHashMap;

use crate::estimate::Estimate;
use crate::points::Point;
use crate::term::{Head, Terms};

pub struct Table {
    pub points: Vec<Point>,
    columns: FxHashMap<Id, Rc<[Estimate]>>,
}

/// The most estimates that are kept from one term to the next.
const CAPACITY: usize = 1 << 21;

impl Table {
    pub fn new(points: Vec<Point>) -> Table {
        Table { points, columns: FxHashMap::default() }
    }

    pub fn column(&mut self, terms: &Terms, root: Id) -> Rc<[Estimate]> {
        if self.columns.len() * self.points.len() > CAPACITY {
            self.columns.clear();
        }
        self.fill(terms, root)
    }

    fn fill(&mut self, terms: &Terms, term: Id) -> Rc<[Estimate]> {
        if let Some(column) = self.columns.get(&term) {
            return column.clone();
        }
        let operands: Vec<_> = terms[term].children().iter().map(|&id| self.fill(terms, id)).collect();
        let at = |(row, point)| estimate(terms, terms[term].head, point, |k| operands[k][row]);
        let column: Rc<[Estimate]> = self.points.iter().enumerate().map(at).collect();
        self.columns.insert(term, column.clone());
        column
    }
}

/// One node at one point, given the estimate of the operand at each position.
pub fn estimate(terms: &Terms, head: Head, point: &Point, operand: impl Fn(usize) -> Estimate) -> Estimate {
    match head {
        Head::Variable(position) => Estimate::exact(point[position]),
        Head::Constant(position) => terms.constants[position].estimate,
        Head::Op(op) => {
            let count = op.arity();
            let operands = std::array::from_fn(|k| if k < count { operand(k) } else { Estimate::exact(0.0) });
            terms.format.apply(op, operands)
        }
    }
}
