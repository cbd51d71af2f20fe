//! Shuffle synthesis: finds the native instructions that move bytes as a [`Pattern`] says.
//!
//! A target lists its shuffles as [`Native`] rows. The search tries each alone, then ways of taking the
//! pattern apart into simpler ones, and last a method that always works.

mod decompose;
mod masks;
mod native;
pub(crate) mod ops;
mod pattern;
mod program;

pub(crate) use masks::mask_width;
pub(crate) use native::{At, JUNK, Native, Precondition};
pub(crate) use pattern::{ANY, BLOCK, Pattern, SECOND, ZERO};
pub(crate) use program::{Action, Program, Slot, Step};

use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use decompose::Decomposition;

/// How many times the search takes a pattern apart, and its parts again.
const DEPTH: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Request {
    pub pattern: Pattern,
    /// The sources are masks with lanes of this many bytes, each zero or all ones. Otherwise 0.
    pub mask_width: u8,
}

/// The shuffles of a target. For each size of register it must be able to clear any bytes, shift the
/// bytes of each block up or down, and put the blocks of a register in any order.
pub(crate) struct Table<E: 'static> {
    pub natives: &'static [Native<E>],
    /// The positions of those that this processor has. Of equally cheap ones, the earlier wins.
    pub available: Vec<usize>,
    /// Whether rows that allow it can write under a mask.
    pub has_write_masks: bool,
}

impl<E> Table<E> {
    fn rows(&self, size: usize) -> impl Iterator<Item = (usize, &Native<E>)> {
        self.available
            .iter()
            .map(|&row| (row, &self.natives[row]))
            .filter(move |(_, native)| native.sizes & size != 0)
    }
}

pub(crate) fn synthesise<E>(table: &Table<E>, request: Request) -> Program {
    Search { table, known: FxHashMap::default() }.complete(request, &decompose::LADDER)
}

/// The programs found so far, each under what it was asked for with.
pub(crate) struct Remembered<K>(RefCell<FxHashMap<K, Rc<Program>>>);

impl<K: Eq + Hash> Remembered<K> {
    /// Bounds the memory of a process that compiles for ever.
    const MOST: usize = 1 << 14;

    pub fn new() -> Self {
        Remembered(RefCell::default())
    }

    pub fn get(&self, key: K, search: impl FnOnce() -> Program) -> Rc<Program> {
        let mut programs = self.0.borrow_mut();
        if programs.len() == Self::MOST {
            programs.clear();
        }
        programs.entry(key).or_insert_with(|| Rc::new(search())).clone()
    }
}

struct Search<'t, E: 'static> {
    table: &'t Table<E>,
    known: FxHashMap<(Request, u32), Option<Program>>,
}

impl<E> Search<'_, E> {
    /// Always finds a program. Where the search fails, each rung of the ladder that applies takes the
    /// pattern apart for those below it.
    fn complete(&mut self, request: Request, ladder: &[decompose::Rung]) -> Program {
        if let Some(program) = self.within(request, DEPTH) {
            return program;
        }
        let step =
            ladder.iter().enumerate().find_map(|(k, rung)| Some((rung(&request.pattern)?, &ladder[k + 1..])));
        let by_ladder = step.and_then(|(parts, below)| {
            self.assemble(request, &parts, f32::INFINITY, |search, part| Some(search.complete(part, below)))
        });
        let by_distance = self.by_distance(&request.pattern);
        by_ladder.filter(|program| program.rank() < by_distance.rank()).unwrap_or(by_distance)
    }

    /// The best of the programs that take the pattern apart least often, up to `depth` times.
    fn within(&mut self, request: Request, depth: u32) -> Option<Program> {
        if let Some(known) = self.known.get(&(request, depth)) {
            return known.clone();
        }
        let found = match depth.checked_sub(1) {
            None => native::single(self.table, request),
            Some(less) => self.within(request, less).or_else(|| self.taken_apart(request, less)),
        };
        self.known.insert((request, depth), found.clone());
        found
    }

    fn taken_apart(&mut self, request: Request, depth: u32) -> Option<Program> {
        let mut best: Option<Program> = None;
        for parts in decompose::all(self.table, request, depth == 0) {
            let limit = best.as_ref().map_or(f32::INFINITY, Program::rank);
            best = self.assemble(request, &parts, limit, |search, part| search.within(part, depth)).or(best);
        }
        best
    }

    /// The program for a decomposition, if `solve` manages each part and the whole ranks below `limit`.
    fn assemble(
        &mut self,
        request: Request,
        parts: &Decomposition,
        limit: f32,
        mut solve: impl FnMut(&mut Self, Request) -> Option<Program>,
    ) -> Option<Program> {
        let mut part = |pattern, mask_width| {
            solve(self, Request { pattern, mask_width }).filter(|part| part.rank() < limit)
        };
        let first = [part(parts.first[0], request.mask_width)?, part(parts.first[1], request.mask_width)?];
        let last = match &parts.last {
            decompose::Last::Shuffle(pattern) => part(*pattern, 0)?,
            decompose::Last::Given(program) => program.clone(),
        };
        Some(last.after([&first[0], &first[1]])).filter(|program| program.rank() < limit)
    }

    /// Moves together all the bytes that go the same way, and joins the results.
    fn by_distance(&mut self, pattern: &Pattern) -> Program {
        let mut single = |pattern| self.within(Request { pattern, mask_width: 0 }, 0);
        let move_together = |(whole, stages): (Pattern, [Pattern; 3])| {
            single(whole).unwrap_or_else(|| {
                let stages = stages.map(|stage| single(stage).expect("a table has what `Table` demands"));
                stages.into_iter().reduce(|before, stage| stage.after([&before; 2])).expect("there are three")
            })
        };
        let groups: Vec<Program> = decompose::by_distance(pattern).into_iter().map(move_together).collect();
        let join = |a: Program, b| Program::or(pattern.size()).after([&a, &b]);
        nc_dialects::combine_by_halving(groups, join).unwrap_or(Program::just(Slot::Zero))
    }
}
