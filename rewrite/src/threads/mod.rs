//! `parallel for`, up to the point where the back end makes functions of it.
//!
//! The front end marks a `For`, and `independence` proves that it may be. Just before loops are scheduled,
//! [`share_loops`] turns it into a `Parallel` over chunks with a plain loop inside, which later passes treat
//! like any other. `work` sizes the chunks, and `grain` fits them to the schedule that the plain loop got.
//! Neither knows how many threads there will be, so no value can depend on that.

mod grain;
mod independence;
mod ownership;
mod work;

use nc_analysis::Facts;
use nc_dialects::{
    Control, Fate, For, Function, Kind, Op, Ownership, RegionRole, Rewrite, Rewriter, Target, Type, Value,
    Verdict, rebuild,
};

pub use grain::fit_chunks;
pub use independence::prove_independence;

/// The same function, with a `Parallel` for each `parallel for` that may have work for two threads.
pub fn share_loops(function: &Function, target: &Target) -> Function {
    if !function.ops_in(&[function.body]).any(|op| function[op].kind.threads().is_some()) {
        return function.clone();
    }
    rebuild(function, &mut Sharer { facts: &Facts::new(function), target })
}

struct Sharer<'a> {
    facts: &'a Facts<'a>,
    target: &'a Target,
}

impl Rewrite for Sharer<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (old, nesting) = (rewriter.old, self.facts.nesting());
        let Kind::Control(Control::For(form @ For { threads: Some(ownership), .. })) = old[op].kind else {
            return rewriter.copy(op, self);
        };
        let operands = rewriter.get_all(&old[op].operands);
        let can_share = operands.len() == 3
            && !form.exits_early
            && old.integer(old[op].operands[2]) == Some(1)
            && nesting.threaded(op).is_none();
        let size = can_share.then(|| work::chunk_size(self.facts, self.target, rewriter, op)).flatten();
        let plain = For { threads: None, ..form };
        match size {
            Some(size) => self.in_chunks(rewriter, op, plain, ownership, size),
            None => {
                rewriter.new.judge(Verdict::new(old[op].span, Fate::OneThread));
                self.plain_loop(rewriter, op, plain, &operands);
            }
        }
    }
}

impl Sharer<'_> {
    fn in_chunks(&mut self, rewriter: &mut Rewriter, op: Op, plain: For, ownership: Ownership, size: Value) {
        let bounds = rewriter.get_all(&rewriter.old[op].operands);
        let chunk = rewriter.new.open(RegionRole::Loop, &[Type::I64; 2]);
        self.plain_loop(rewriter, op, plain, &[chunk[0], chunk[1], bounds[2]]);
        let region = rewriter.new.close(&[]);
        rewriter.new.push_with_regions(
            Control::Parallel(ownership),
            &[bounds[0], bounds[1], size],
            &[region],
            &[],
        );
    }

    fn plain_loop(&mut self, rewriter: &mut Rewriter, op: Op, form: For, operands: &[Value]) {
        let (old, data) = (rewriter.old, &rewriter.old[op]);
        let parameters = rewriter.new.open(RegionRole::Loop, &old.types(&old[data.regions[0]].parameters));
        let yields = rewriter.inline(data.regions[0], &parameters, self);
        let body = rewriter.new.close(&yields);
        let results =
            rewriter.new.push_with_regions(Control::For(form), operands, &[body], &old.types(&data.results));
        rewriter.set_all(&data.results, &results);
    }
}
