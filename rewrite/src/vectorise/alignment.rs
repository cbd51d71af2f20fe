//! Where an array that a loop walks along is aligned, so that none of its vectors straddles two lines of the cache.

use nc_dialects::{Arith, Builder, Demand, Rewriter, Value};

use super::accesses::Group;
use super::body::Body;
use super::strips::{Strips, length};
use super::{Vectoriser, offset_address};

/// A store that straddles two lines costs more than a read that does.
const WORTH_ALIGNING: f32 = 1.3;

/// With this many reads of one array, shifts gain more than alignment does.
const SLIDING_READS: usize = 3;

/// A loop of fewer vectors has nothing to gain from alignment.
const FEWEST_ALIGNED: u32 = 8;

/// The contiguous accesses that would take so many times as long where they fall, and whose place is known before the loop.
pub fn worth_aligning<'b>(
    vectoriser: &Vectoriser,
    body: &'b Body,
    lanes: u32,
    slowdown: f32,
) -> impl Iterator<Item = &'b Group> {
    let (target, nesting) = (vectoriser.target, vectoriser.facts.nesting());
    body.accesses.groups.iter().filter(move |group| {
        let is_known = |symbol| symbol == body.index || !nesting.defines(body.op, symbol);
        group.stride.abs() == 1
            && target.slowdown_of_misaligned_reads(group.family.element.by(lanes)) > slowdown
            && group.family.offset.symbols().chain([group.family.view]).all(is_known)
    })
}

/// How many iterations, counting up or down from `first`, come before one at which a vector of the group is aligned.
pub fn misalignment(
    rewriter: &mut Rewriter,
    body: &Body,
    group: &Group,
    first: Value,
    counts_up: bool,
    lanes: u32,
) -> Value {
    // Going down, it is the end of the first element that counts.
    let rises = (group.stride > 0) == counts_up;
    rewriter.set(body.index, first);
    let offset = group.family.offset.clone() + i128::from(group.lowest() + i64::from(!rises));
    let (address, builder) = (offset_address(rewriter, group.family.view, &offset), &mut rewriter.new);
    let bytes = if rises { builder.arith(Arith::Neg, &[address]) } else { address };
    let elements = builder.arith_with(Arith::Shr, bytes, group.family.element.bytes().ilog2().into());
    builder.arith_with(Arith::And, elements, (lanes - 1).into())
}

impl Body<'_> {
    /// Whether a later pass may round an op otherwise in one copy of the body than in another.
    pub fn is_loose(&self) -> bool {
        self.ops
            .iter()
            .map(|&op| self.function[op].model)
            .any(|model| model.may_fuse() || model.may_reorder())
    }
}

impl<'a> Strips<'a, '_> {
    /// The stores to align, or else the loads. No result may depend on where an array lies.
    pub(super) fn group_to_align(&mut self) -> Option<&'a Group> {
        let (body, lanes) = (self.body, self.schedule.lanes);
        let (groups, data) = (&body.accesses.groups, &body.function[body.op]);
        let reads = |group: &Group| !body.function[group.members[0].0].results.is_empty();
        let slides = |group: &Group| {
            groups.iter().filter(|other| reads(other) && other.family == group.family).count()
                >= SLIDING_READS
        };
        let trips = || length(self.vectoriser.facts, body.op, Some(data.operands[0]), data.operands[1]);
        let gains = self.schedule.aligns
            && data.results.is_empty()
            && !matches!(self.demand, Some(Demand::Jammed | Demand::Streamed))
            && !groups.iter().any(slides)
            && (!body.is_loose()
                || groups.iter().all(|group| group.stride == 1) && body.hopeful_ops().is_none())
            && !body.ops.iter().any(|&op| body.function[op].kind.is_watch())
            && trips().high > (FEWEST_ALIGNED * lanes).into();
        let candidates = worth_aligning(self.vectoriser, body, lanes, WORTH_ALIGNING).filter(|_| gains);
        let group = candidates.min_by_key(|group| reads(group))?;
        self.demand = body.is_loose().then_some(Demand::Aligned);
        Some(group)
    }

    /// Runs under a mask what comes before the aligned place in a long loop, and leaves the rest to do.
    pub(super) fn peel(&mut self, rewriter: &mut Rewriter) {
        let Some(group) = self.group_to_align() else { return };
        let lanes = self.schedule.lanes;
        let head = misalignment(rewriter, self.body, group, self.start, true, lanes);
        let builder = &mut rewriter.new;
        let tests = [
            builder.arith_with(Arith::Ne, head, 0),
            builder.arith_with(Arith::Lt, self.trips, (FEWEST_ALIGNED * lanes).into()),
        ];
        let is_long = builder.arith(Arith::Not, &tests[1..]);
        let (peels, zero) = (builder.arith(Arith::And, &[tests[0], is_long]), builder.index(0));
        let done = Builder::if_else_in(rewriter, peels, |rewriter, peels| {
            if peels {
                self.strip(rewriter, zero, lanes, Some(head), &[]);
            }
            vec![if peels { head } else { zero }]
        });
        self.start = rewriter.new.arith(Arith::Add, &[self.start, done[0]]);
        self.trips = rewriter.new.arith(Arith::Sub, &[self.trips, done[0]]);
    }
}
