//! Takes apart the innermost loops whose iterations depend on each other in a way that lanes can still follow.
//!
//! | loop | becomes |
//! |---|---|
//! | reads what the iteration before stored (`recurrence`) | one that carries the value |
//! | may stop, or fail in several ways (`exit`) | a search for that iteration, a plain loop up to it, and the iteration |
//! | lets its first iteration win regardless (`latch`) | that iteration, and a loop of the others |
//! | keeps what its best, first or last iteration gives (`selection`) | a search for that iteration, the iteration, and a loop of the rest |
//! | uses a running total, or a value of the iteration before (`running`) | one that computes each such value before it uses it |
//!
//! All of this is exact, and stays scalar IR. The vectoriser knows the searches as [`Quest`]s.

mod excerpt;
mod exit;
mod latch;
mod looped;
mod quest;
mod recurrence;
mod running;
mod selection;
mod winner;

use nc_analysis::Facts;
use nc_dialects::{Function, Op, Rewrite, Rewriter, rebuild};
use rustc_hash::FxHashMap;

use crate::{dce, normalise};
use exit::Exit;
use latch::Opening;
pub(super) use looped::{Looped, dependents};
pub(super) use quest::Quest;
use recurrence::Recurrence;
use running::Running;
pub(super) use selection::{Contest, Nan};
use winner::Winner;

/// Each round takes one thing out of each loop.
const MAX_ROUNDS: usize = 8;

pub fn untangle(function: &Function) -> Function {
    let mut function = function.clone();
    for _ in 0..MAX_ROUNDS {
        let Some(next) = round(&function) else { break };
        // A counter that an exit held back may now be plain.
        function = dce(&normalise(&dce(&next)));
    }
    function
}

/// Whether a loop that cannot run in lanes as it stands is likely to once this pass is done, at little cost.
pub(super) fn can_untangle(facts: &Facts, op: Op) -> bool {
    Looped::of(facts, op).is_some_and(|looped| match Change::of(&looped) {
        Some(Change::Recurrence(_)) => false,
        Some(Change::Running(running)) => !running.has_system(),
        Some(Change::Exit(_) | Change::Opening(_) | Change::Winner(_)) => true,
        None => Quest::of(&looped).is_some(),
    })
}

/// `None` if there is nothing left to do.
fn round(function: &Function) -> Option<Function> {
    let loops: Vec<Op> =
        function.ops_in(&[function.body]).filter(|&op| function[op].kind.is_loop()).collect();
    if loops.is_empty() {
        return None;
    }
    let facts = Facts::new(function);
    let planned = |op: Op| {
        let looped = Looped::of(&facts, op)?;
        Some((op, (Change::of(&looped)?, looped)))
    };
    let changes: FxHashMap<_, _> = loops.into_iter().filter_map(planned).collect();
    (!changes.is_empty()).then(|| rebuild(function, &mut Untangle(changes)))
}

enum Change {
    Recurrence(Recurrence),
    Exit(Exit),
    Opening(Opening),
    Winner(Box<Winner>),
    Running(Running),
}

impl Change {
    fn of(looped: &Looped) -> Option<Change> {
        if let Some(recurrence) = Recurrence::of(looped) {
            Some(Change::Recurrence(recurrence))
        } else if Quest::of(looped).is_some() {
            None
        } else if looped.stop.is_some() || looped.fails_in_several_ways() {
            Exit::of(looped).map(Change::Exit)
        } else if let Some(opening) = Opening::of(looped) {
            Some(Change::Opening(opening))
        } else {
            let winner = Winner::of(looped).map(|winner| Change::Winner(Box::new(winner)));
            winner.or_else(|| Running::of(looped).map(Change::Running))
        }
    }
}

struct Untangle<'a>(FxHashMap<Op, (Change, Looped<'a>)>);

impl Rewrite for Untangle<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some((change, looped)) = self.0.get(&op) else { return rewriter.copy(op, self) };
        let results = match change {
            Change::Recurrence(recurrence) => recurrence.apply(rewriter, looped),
            Change::Exit(exit) => exit.apply(rewriter, looped),
            Change::Opening(opening) => opening.apply(rewriter, looped),
            Change::Winner(winner) => winner.apply(rewriter, looped),
            Change::Running(running) => running.apply(rewriter, looped),
        };
        rewriter.set_all(&rewriter.old[op].results, &results);
    }
}
