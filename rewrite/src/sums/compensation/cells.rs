//! Which earlier loads and stores may have had the number that a load gives.
//!
//! Once a loop has ended, what it did at `a[i + 1]` counts for `a[j + 1]` in any later loop. So arrays carry a
//! value from one statement to the next as variables do.

use nc_analysis::{Facts, Poly};
use nc_dialects::{Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A view and indices, in which the view's own name stands for the index of any loop that has ended.
type Cell = (Value, Vec<Poly>);

pub struct Cells<'f> {
    facts: Facts<'f>,
    /// The last value seen at each.
    latest: FxHashMap<Cell, Value>,
    open: Vec<Loop>,
}

struct Loop {
    indices: Vec<Value>,
    /// Each cell that it has touched, and the value there if that was a load.
    touched: Vec<(Cell, Option<Value>)>,
}

impl<'f> Cells<'f> {
    pub fn new(facts: Facts<'f>) -> Cells<'f> {
        Cells { facts, latest: FxHashMap::default(), open: Vec::new() }
    }

    /// Notes a load or a store, and gives the values last seen where it goes.
    pub fn access(&mut self, op: Op) -> Vec<Value> {
        let function = self.facts.function();
        let (view, indices) = function.indexed_access(op).expect("the op is a load or a store");
        let cell: Cell = (view, indices.iter().map(|&index| self.facts.poly(index)).collect());
        let mut names = vec![cell.clone()];
        for open in self.open.iter().rev() {
            names.push(without(&names[names.len() - 1], &open.indices));
        }
        names.dedup();
        let earlier = names.iter().filter_map(|name| self.latest.get(name).copied()).collect();
        let loaded = function[op].results.first().copied();
        self.latest.insert(cell.clone(), loaded.unwrap_or(function[op].operands[0]));
        if let Some(open) = self.open.last_mut() {
            open.touched.push((cell, loaded));
        }
        earlier
    }

    pub fn enter_loop(&mut self, indices: &[Value]) {
        self.open.push(Loop { indices: indices.to_vec(), touched: Vec::new() });
    }

    /// Gives each value that an iteration leaves in a cell, with a load that gets it in the next.
    pub fn leave_loop(&mut self) -> Vec<(Value, Value)> {
        let Loop { indices, touched } = self.open.pop().expect("a loop is open");
        let (mut carried, mut seen) = (Vec::new(), FxHashSet::default());
        for (cell, loaded) in touched.into_iter().filter(|(cell, _)| seen.insert(cell.clone())) {
            let (outside, last) = (without(&cell, &indices), self.latest[&cell]);
            carried.extend(
                loaded.filter(|&loaded| outside == cell && loaded != last).map(|loaded| (last, loaded)),
            );
            self.latest.insert(outside.clone(), last);
            if let Some(outer) = self.open.last_mut() {
                outer.touched.push((outside, loaded));
            }
        }
        carried
    }
}

fn without((view, subscripts): &Cell, indices: &[Value]) -> Cell {
    let anonymous = |subscript: &Poly| {
        let replace =
            |poly: Poly, &index: &Value| poly.substitute(index, &Poly::symbol(*view)).unwrap_or(poly);
        indices.iter().fold(subscript.clone(), replace)
    };
    (*view, subscripts.iter().map(anonymous).collect())
}
