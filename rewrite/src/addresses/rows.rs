//! Finds evenly spaced rows that are too many to have a register each, such as those of a tile.
//!
//! Each loop around them would work out all of their addresses, only to spill them. One addition from each row
//! to the next costs less than the reloads alone.

use std::collections::BTreeMap;

use nc_analysis::{Facts, Poly};
use nc_dialects::{Definition, Op, Region, Space, Target};
use rustc_hash::FxHashMap;

use super::access_of;

const FEWEST_ROWS: usize = 4;

/// For each access that should take its address from an earlier one in its region, that access.
pub type Predecessors = FxHashMap<Op, Op>;

pub fn predecessors(facts: &Facts, target: &Target) -> Predecessors {
    let function = facts.function();
    let regions = function.ops_in(&[function.body]).flat_map(|op| function[op].regions.iter().copied());
    let mut found = Predecessors::default();
    for region in regions {
        let runs = runs(facts, region);
        let is_crowded = runs.iter().map(|run| run.rows).sum::<usize>() >= target.general_registers as usize;
        // One run that its loops step evenly fits in registers, as a few pointers and distances.
        if is_crowded && (runs.len() > 1 || runs.iter().any(|run| run.moves_unevenly(facts))) {
            found.extend(runs.iter().flat_map(|run| run.ops.windows(2)).map(|pair| (pair[1], pair[0])));
        }
    }
    found
}

/// Consecutive accesses to one space, each to the row of the one before or to the next.
struct Run {
    ops: Vec<Op>,
    rows: usize,
    last: Poly,
    spacing: Option<Poly>,
}

fn runs(facts: &Facts, region: Region) -> Vec<Run> {
    let function = facts.function();
    let mut by_space: BTreeMap<Space, Vec<Run>> = BTreeMap::new();
    for &op in &function[region].ops {
        let Some((access, position)) = access_of(&function[op]) else { continue };
        let row = facts.poly(function[op].operands[position]).without_constant();
        let runs = by_space.entry(access.space).or_default();
        if !runs.last_mut().is_some_and(|run| run.extend(op, &row)) {
            runs.push(Run { ops: vec![op], rows: 1, last: row, spacing: None });
        }
    }
    by_space.into_values().flatten().filter(|run| run.rows >= FEWEST_ROWS).collect()
}

impl Run {
    /// Whether its addresses rest on something that a loop computes, beside its index.
    fn moves_unevenly(&self, facts: &Facts) -> bool {
        self.last.symbols().any(|symbol| match facts.function().definition(symbol) {
            Definition::Result(op, _) => facts.nesting().innermost_loop(op).is_some(),
            Definition::Parameter(..) => false,
        })
    }

    /// Adds an access, if it fits.
    fn extend(&mut self, op: Op, row: &Poly) -> bool {
        let distance = row - &self.last;
        if !distance.is_constant() {
            if *self.spacing.get_or_insert_with(|| distance.clone()) != distance {
                return false;
            }
            (self.rows, self.last) = (self.rows + 1, row.clone());
        }
        self.ops.push(op);
        true
    }
}
