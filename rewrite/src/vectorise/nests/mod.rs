//! Schedules nests of loops: their order, the loop that goes in the lanes, the register tile, the cache
//! blocks, and the operands to pack.
//!
//! `raise` and `distribute` make imperfect nests perfect. A [`Band`] is then a run of loops that may be
//! reordered. `choose` gives it a [`NestSchedule`], which is plain data, and `apply` writes that out as scalar
//! loops, of which one is marked for the vectoriser. No result changes the order of its own operations, so
//! this holds in every model.

mod apply;
mod band;
mod blocks;
mod choose;
mod distribute;
mod jam;
mod knobs;
mod legality;
mod motion;
mod operands;
mod raise;
mod random;
mod ranges;
mod rows;
mod sharing;
mod skew;
mod spare;
mod steps;
mod tile;
mod triangle;
mod writes;

use nc_analysis::Facts;
use nc_dialects::{Function, Op, Rewrite, Rewriter, Target, rebuild};
use rustc_hash::FxHashMap;

use super::grids::Grid;
use crate::sums::Sums;
use crate::{dce, promote, unroll};
use band::Band;
pub(crate) use band::{index_of, is_plain};
pub(super) use legality::subscripts;
use spare::Spare;
pub(crate) use writes::{can_move, few_within, view_of, within};

/// Each round raises or distributes by one level, so this bounds the time and not the depth of a nest.
const MOST_ROUNDS: usize = 4;

/// How to run a band. Loops go by their positions in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NestSchedule {
    /// Outermost first. If it leaves out the last loop of the band, that one stays inside.
    pub order: Vec<usize>,
    /// A loop that goes in the lanes although it holds others. It is the last of `order` but for the rows.
    pub lanes: Option<OuterLanes>,
    /// The last loop of `order` runs this many iterations together, in one copy of each loop inside it.
    /// What is left runs by the later figures, which end in 1.
    pub rows: Vec<u32>,
    /// The first of those figures is passed over if this inner loop runs more often than this.
    pub longest_row: Option<(Op, u32)>,
    /// Each row is so many iterations of the inner loop behind the one before.
    pub lag: Option<u32>,
    /// The inner loops are unrolled so often, so that each lane reads and writes whole registers of its own row.
    pub unrolled: Option<u32>,
    pub blocks: Option<Blocks>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OuterLanes {
    pub position: usize,
    pub vectors: u8,
    /// The iterations that so many vectors hold.
    pub width: u32,
}

/// The version of a nest for large sizes, which works on blocks that fit the caches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blocks {
    /// The most iterations of the lanes' loop, of the rows' loop and of the inner loop in one block.
    pub columns: u32,
    pub rows: u32,
    pub depth: u32,
    /// Without rows, the depth is 1 until columns times depth are this many.
    pub deep_from: u32,
    /// Whether what all rows share is copied to panels, in the order of its use.
    pub packs_columns: bool,
    /// The same for what all lanes share.
    pub packs_rows: bool,
    /// The fewest rows, and columns times depth, for which it pays. `None` if there is no other version.
    pub least: Option<[u32; 2]>,
}

/// Whatever picks among the legal transformations.
enum Judge<'a> {
    Model,
    /// Gives a number below its argument.
    Chance(&'a mut dyn FnMut(usize) -> usize),
}

impl Judge<'_> {
    fn approves(&mut self, gains: impl FnOnce() -> bool) -> bool {
        match self {
            Judge::Model => gains(),
            Judge::Chance(below) => below(2) == 0,
        }
    }
}

pub fn schedule_nests(function: &Function, target: &Target) -> Function {
    run(function, target, &mut Judge::Model)
}

/// Gives each nest any legal schedule, for testing. `below` draws a number that is less than its argument.
pub fn schedule_nests_by_chance(
    function: &Function,
    target: &Target,
    below: &mut dyn FnMut(usize) -> usize,
) -> Function {
    run(function, target, &mut Judge::Chance(below))
}

/// Runs rows together whose inner loop waits for what it carries, once that is held in values.
pub fn skew_rows(function: &Function, target: &Target) -> Function {
    let skewed = reschedule(function, target, |band| skew::schedule(band, target));
    skewed.map_or_else(|| function.clone(), |skewed| dce(&promote(&skewed)))
}

fn run(function: &Function, target: &Target, judge: &mut Judge) -> Function {
    let mut function = function.clone();
    let mut repeat = |rounds: usize, step: &dyn Fn(&Function, &mut Judge) -> Option<Function>| {
        for _ in 0..rounds {
            let Some(changed) = step(&function, judge) else { break };
            function = dce(&promote(&changed));
        }
    };
    // A short loop that a raised one has left may be innermost now.
    repeat(MOST_ROUNDS, &|function, judge| {
        raise::raise(function, judge).map(|raised| unroll(&dce(&promote(&raised))))
    });
    repeat(MOST_ROUNDS, &distribute::isolate_nests);
    repeat(1, &|function, judge| {
        reschedule(function, target, |band| match judge {
            Judge::Model => knobs::order(band, choose::interchange(band)),
            Judge::Chance(below) => random::interchange(band, below),
        })
    });
    repeat(1, &|function, judge| {
        reschedule(function, target, |band| match judge {
            Judge::Model => choose::schedule(band, target),
            Judge::Chance(below) => random::schedule(band, target, below),
        })
    });
    repeat(1, &distribute::isolate_recurrences);
    function
}

/// `None` if no band gets a schedule.
fn reschedule(
    function: &Function,
    target: &Target,
    mut choose: impl FnMut(&Band) -> Option<NestSchedule>,
) -> Option<Function> {
    let is_loop = |op: Op| function[op].kind.is_loop();
    let is_nest = |op: Op| is_loop(op) && function.ops_in(&function[op].regions).any(is_loop);
    function.ops_in(&[function.body]).find(|&op| is_nest(op))?;
    let (facts, sums) = (Facts::new(function), Sums::new(function));
    let (mut chosen, mut pending) = (FxHashMap::default(), function[function.body].ops.clone());
    while let Some(op) = pending.pop() {
        // A small fixed nest is better off as one long vector.
        let mut bands = Band::all(&facts, &sums, op);
        bands.retain(|band| band.loops.iter().all(|&looped| Grid::of(&facts, target, looped).is_none()));
        if Grid::of(&facts, target, op).is_some() {
            continue;
        }
        match bands.into_iter().find_map(|band| Some((choose(&band)?, band))) {
            Some(planned) => _ = chosen.insert(op, planned),
            None => pending.extend(function[op].regions.iter().flat_map(|&region| &function[region].ops)),
        }
    }
    (!chosen.is_empty()).then(|| rebuild(function, &mut Nests { chosen, spare: Spare::of(function) }))
}

struct Nests<'a> {
    chosen: FxHashMap<Op, (NestSchedule, Band<'a>)>,
    spare: Spare,
}

impl Rewrite for Nests<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        match self.chosen.get(&op) {
            Some((schedule, band)) => apply::apply(rewriter, band, schedule, &mut self.spare),
            None => rewriter.copy(op, self),
        }
    }
}
