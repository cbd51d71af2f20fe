//! Schedules nests of loops: their order, the loop that goes in the lanes, the register tile, and the
//! operands to pack.
//!
//! A [`Band`] is a run of loops that may be reordered. `choose` gives it a [`NestSchedule`], which is plain
//! data, and `apply` writes that out as scalar loops, of which one is marked for the vectoriser. No result
//! changes the order of its own operations, so this holds in every model.

mod apply;
mod band;
mod choose;
mod jam;

use nc_analysis::Facts;
use nc_dialects::{Function, Op, Rewrite, Rewriter, Space, Target, rebuild};
use rustc_hash::FxHashMap;

use crate::{dce, promote};
use band::Band;

/// How to run a band. Loops go by their positions in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NestSchedule {
    /// Outermost first.
    pub order: Vec<usize>,
    /// The loop that goes in the lanes although it holds others, and how many vectors of it run together.
    pub lanes: Option<(usize, u8)>,
    /// The last loop of `order` runs this many iterations together, in one copy of each loop inside it.
    /// What is left runs by the later figures.
    pub rows: Vec<u32>,
    /// The loads that the lanes' loop copies to a panel, for all rows to read from.
    pub packed: Vec<Packed>,
    /// An inner loop to unroll so often, so that each lane reads and writes whole registers of its own row.
    pub unrolled: Option<(Op, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Packed {
    pub load: Op,
    /// The loop that it runs along.
    pub along: Op,
    /// Whether its lanes lie side by side already, so that only a large nest gains from the copy.
    pub is_contiguous: bool,
}

pub fn schedule_nests(function: &Function, target: &Target) -> Function {
    let reordered = reschedule(function, choose::reductions_last);
    let function = reordered.as_ref().unwrap_or(function);
    reschedule(function, |band| choose::register_tile(band, target)).unwrap_or_else(|| function.clone())
}

/// `None` if no band gets a schedule.
fn reschedule(function: &Function, choose: impl Fn(&Band) -> Option<NestSchedule>) -> Option<Function> {
    let facts = Facts::new(function);
    let (mut chosen, mut pending) = (FxHashMap::default(), function[function.body].ops.clone());
    while let Some(op) = pending.pop() {
        match Band::of(&facts, op).and_then(|band| Some((choose(&band)?, band))) {
            Some(planned) => _ = chosen.insert(op, planned),
            None => pending.extend(function[op].regions.iter().flat_map(|&region| &function[region].ops)),
        }
    }
    let spaces = function.ops_in(&[function.body]).filter_map(|op| function.space(op));
    let spare = Space(spaces.filter(|&space| space < Space::TABLES).max().map_or(1, |space| space.0 + 1));
    (!chosen.is_empty()).then(|| dce(&promote(&rebuild(function, &mut Nests { chosen, spare }))))
}

struct Nests<'a> {
    chosen: FxHashMap<Op, (NestSchedule, Band<'a>)>,
    /// No array has this space, or any after it.
    spare: Space,
}

impl Rewrite for Nests<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        match self.chosen.get(&op) {
            Some((schedule, band)) => {
                apply::apply(rewriter, band, schedule, self.spare);
                self.spare.0 += schedule.packed.len() as u32;
            }
            None => rewriter.copy(op, self),
        }
    }
}
