//! Picks an order for a block. The order that it came in keeps independent work side by side, so it stays
//! if it fits the registers and its chains are long. Otherwise it competes with two that finish what they start.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use nc_dialects::machine::Class;

use super::graph::{Graph, Indices};

/// A processor overlaps chains of this many instructions by itself. Running them one after another then
/// spreads the stores evenly among the loads, which streams faster than bursts of each.
const SHORT_CHAIN: usize = 6;

pub(super) fn best(graph: &Graph, registers: [usize; 3]) -> Vec<usize> {
    let mut candidates = [None, Some(Goals::Readers), Some(Goals::Ends)];
    if graph.writes_memory && !has_long_chain(graph) {
        candidates.rotate_right(1);
    }
    let (mut order, mut least) = (Vec::new(), usize::MAX);
    for goals in candidates {
        if least > 0 {
            let candidate =
                goals.map_or_else(|| (0..graph.units.len()).collect(), |goals| Walk::new(graph).run(goals));
            let cost = traffic(graph, &candidate, registers);
            if cost < least {
                (order, least) = (candidate, cost);
            }
        }
    }
    delay_replacements(graph, order)
}

pub(super) fn has_long_chain(graph: &Graph) -> bool {
    Walk::new(graph).depths.iter().any(|&depth| depth > SHORT_CHAIN)
}

/// How many spills an order would take, if the register that has waited longest gave way each time.
pub(super) fn traffic(graph: &Graph, order: &[usize], registers: [usize; 3]) -> usize {
    let mut unread: Vec<usize> = graph.variables.iter().map(|variable| variable.readers.len()).collect();
    let mut held: [Vec<usize>; 3] = Default::default();
    let mut spills = 0;
    let mut touch = |number: usize, is_read: bool| {
        let variable = &graph.variables[number];
        let Some(class) = variable.class else { return };
        let held = &mut held[class as usize];
        held.retain(|&other| other != number);
        unread[number] -= usize::from(is_read);
        if unread[number] > 0 || variable.outlives_block {
            held.push(number);
        }
        if held.len() > registers[class as usize] {
            held.remove(0);
            spills += 1;
        }
    };
    (0..graph.variables.len())
        .rev()
        .filter(|&number| graph.variables[number].producer.is_none())
        .for_each(|number| touch(number, false));
    for unit in order.iter().map(|&unit| &graph.units[unit]) {
        unit.reads.iter().for_each(|&number| touch(number, true));
        unit.writes.iter().for_each(|&number| touch(number, false));
    }
    spills
}

/// What a walk works towards next.
#[derive(Clone, Copy, PartialEq)]
enum Goals {
    /// The earliest reader of what has been computed. A butterfly network comes out in recursive order.
    Readers,
    /// Each store or final value in turn, with all that it needs.
    Ends,
}

struct Walk<'g> {
    graph: &'g Graph<'g>,
    order: Vec<usize>,
    is_placed: Vec<bool>,
    /// For each unit, how many that must precede it are yet to be placed.
    waiting: Vec<usize>,
    unread: Vec<usize>,
    /// The longest path to each unit.
    depths: Vec<usize>,
    readers: BinaryHeap<Reverse<usize>>,
}

impl<'g> Walk<'g> {
    fn new(graph: &'g Graph) -> Walk<'g> {
        let mut depths: Vec<usize> = Vec::new();
        for unit in &graph.units {
            depths.push(unit.before.iter().map(|&earlier| depths[earlier] + 1).max().unwrap_or(0));
        }
        Walk {
            graph,
            order: Vec::new(),
            is_placed: vec![false; graph.units.len()],
            waiting: graph.units.iter().map(|unit| unit.before.len()).collect(),
            unread: graph.variables.iter().map(|variable| variable.readers.len()).collect(),
            depths,
            readers: BinaryHeap::new(),
        }
    }

    fn run(mut self, goals: Goals) -> Vec<usize> {
        let (graph, terminator) = (self.graph, self.graph.units.len() - 1);
        if graph.is_entry {
            self.reach(0);
            self.readers.clear();
        }
        for unit in 0..terminator {
            if goals == Goals::Readers || graph.units[unit].after.iter().all(|&later| later == terminator) {
                self.reach(unit);
            }
            while let Some(Reverse(reader)) = self.readers.pop().filter(|_| goals == Goals::Readers) {
                self.reach(reader);
            }
        }
        self.order.push(terminator);
        self.order
    }

    /// Places a unit after all that it needs, the deepest of those first.
    fn reach(&mut self, goal: usize) {
        let mut stack = vec![goal];
        while let Some(&unit) = stack.last() {
            if self.is_placed[unit] || self.waiting[unit] == 0 {
                stack.pop();
                self.place(unit);
            } else {
                let mut needed: Indices = self.graph.units[unit]
                    .before
                    .iter()
                    .copied()
                    .filter(|&earlier| !self.is_placed[earlier])
                    .collect();
                needed.sort_by_key(|&earlier| (self.depths[earlier], Reverse(earlier)));
                stack.extend(needed);
            }
        }
    }

    /// Places a unit that is ready, and then each that this leaves ready and in need of no more registers.
    fn place(&mut self, first: usize) {
        let (graph, terminator) = (self.graph, self.graph.units.len() - 1);
        let mut candidates = vec![first];
        while let Some(unit) = candidates.pop() {
            if self.is_placed[unit]
                || self.waiting[unit] > 0
                || unit == terminator
                || unit != first && !self.is_free(unit)
            {
                continue;
            }
            self.is_placed[unit] = true;
            self.order.push(unit);
            for &later in graph.units[unit].after.iter().rev() {
                self.waiting[later] -= 1;
                candidates.push(later);
            }
            for variable in graph.units[unit].writes.iter().map(|&number| &graph.variables[number]) {
                if variable.class == Some(Class::Vector) {
                    self.readers.extend(
                        variable
                            .readers
                            .iter()
                            .filter(|&&reader| reader != terminator)
                            .map(|&reader| Reverse(reader)),
                    );
                }
            }
            for &number in &graph.units[unit].reads {
                self.unread[number] -= 1;
                if self.unread[number] == 1 {
                    candidates.extend(
                        graph.variables[number].readers.iter().find(|&&reader| !self.is_placed[reader]),
                    );
                }
            }
        }
    }

    fn is_free(&self, unit: usize) -> bool {
        let (unit, variables) = (&self.graph.units[unit], &self.graph.variables);
        let is_freed = |&&number: &&usize| self.unread[number] == 1 && !variables[number].outlives_block;
        unit.writes.iter().all(|&written| {
            let in_class = |&&number: &&usize| variables[number].class == variables[written].class;
            unit.reads.iter().filter(in_class).filter(is_freed).count()
                >= unit.writes.iter().filter(in_class).count()
        })
    }
}

/// Puts off computing the next value of a loop's parameter until the last read of the current one, so that
/// the two can share a register.
fn delay_replacements(graph: &Graph, mut order: Vec<usize>) -> Vec<usize> {
    let mut places = vec![(0, 0); order.len()];
    order.iter().enumerate().for_each(|(position, &unit)| places[unit] = (position, 0));
    for &(old, new) in &graph.replacements {
        let Some(unit) = graph.variables[new].producer else { continue };
        let last_read = graph.variables[old].readers.iter().map(|&reader| places[reader]).max();
        let needed = graph.units[unit].after.iter().map(|&later| places[later]).min();
        if let Some(((position, rank), needed)) = last_read.zip(needed)
            && places[unit] < (position, rank)
            && (position, rank + 1) < needed
        {
            places[unit] = (position, rank + 1);
        }
    }
    order.sort_by_key(|&unit| places[unit]);
    order
}
