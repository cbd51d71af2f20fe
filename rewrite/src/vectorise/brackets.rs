//! Runs the light loop along a row without masks, even one that works in place. Its first vector and its last are computed before
//! their neighbours and stored after them, so they may overlap those, and the others can start where an array is aligned.

use nc_analysis::{DependenceKind, Dependences, Distance};
use nc_dialects::{Access, Arith, Control, Kind, Memory, Op, Rewriter, Value};

use super::Vectoriser;
use super::accesses::{Group, Pattern};
use super::alignment::misalignment;
use super::body::Body;
use super::lanes::{Lanes, Strip};
use super::strips::{Strips, choose_first, round_down};

/// A write that waits for the rest of the loop.
pub type Postponed = (Access, Vec<Value>);

impl Body<'_> {
    /// Whether every iteration makes all its stores, contiguous ones, and no load needs one of them.
    pub fn can_postpone_stores(&self, vectoriser: &Vectoriser) -> bool {
        let function = self.function;
        let is_plain = |&op: &Op| match (&function[op].kind, self.accesses.pattern(op)) {
            (Kind::Memory(Memory::Store), Some(&Pattern::Grouped(group))) => {
                function[self.region].ops.contains(&op) && !self.accesses.groups[group].has_gaps()
            }
            (Kind::Memory(Memory::Store) | Kind::Control(Control::Watch(_) | Control::Unshield), _) => false,
            _ => true,
        };
        let is_independent = || {
            let graph = Dependences::new(vectoriser.facts, self.op).graph();
            graph
                .edge_weights()
                .all(|edge| edge.distance == Distance::Zero && edge.kind != DependenceKind::Flow)
        };
        self.scans.is_empty()
            && self.ops.iter().any(|&op| function[op].kind == Memory::Store.into())
            && self.ops.iter().all(is_plain)
            && self.hopeful_ops().is_none()
            && is_independent()
    }

    /// Whether each iteration of the loop around this one stores to another row. A mask at the end of one would hold
    /// up the loads of the next, whereas vectors that overlap hold up those of the same row.
    pub fn stores_row_after_row(&self, vectoriser: &Vectoriser) -> bool {
        let nesting = vectoriser.facts.nesting();
        let is_store = |group: &&Group| self.function[group.members[0].0].results.is_empty();
        nesting.innermost_loop(self.op).is_some_and(|around| {
            let moves = |symbol| symbol != self.index && nesting.defines(around, symbol);
            self.accesses.groups.iter().filter(is_store).all(|group| group.family.offset.symbols().any(moves))
        })
    }
}

impl Strips<'_, '_> {
    /// For a loop of at least one vector. Gives its partial results.
    pub(super) fn bracketed(&mut self, rewriter: &mut Rewriter, initial: &[Value]) -> Vec<Value> {
        let (body, lanes, zero) = (self.body, self.schedule.lanes, rewriter.new.index(0));
        let seeds = self.seeds(&mut rewriter.new, initial, lanes);
        let last = rewriter.new.arith_with(Arith::Sub, self.trips, lanes.into());
        let (mut first, mut writes) = (zero, Vec::new());
        let aligned = self.group_to_align();
        if let Some(group) = aligned {
            writes = self.postponing(rewriter, [self.start, zero], &seeds).1;
            let second = rewriter.new.arith_with(Arith::Add, self.start, 1);
            let head = misalignment(rewriter, body, group, second, true, lanes);
            first = rewriter.new.arith_with(Arith::Add, head, 1);
        }
        // The unrolled strips stay short of the last vector, and the single ones of the last iteration.
        let (start, builder) = (self.start, &mut rewriter.new);
        let room = builder.arith(Arith::Sub, &[last, first]);
        let reach = builder.arith_with(Arith::Add, room, i64::from(lanes) - 1);
        let end = round_down(builder, reach, lanes);
        let room = if aligned.is_some() { builder.arith_with(Arith::Max, room, 0) } else { room };
        self.start = builder.arith(Arith::Add, &[start, first]);
        let (done, partials) = self.unrolled(rewriter, room, initial);
        let early = (!body.is_repeatable()).then(|| self.postponing(rewriter, [start, last], &seeds));
        let partials = self.singles(rewriter, [done, end], &partials);
        let (gained, last_writes) = early.unwrap_or_else(|| self.postponing(rewriter, [start, last], &seeds));
        self.start = start;
        let builder = &mut rewriter.new;
        for (access, operands) in writes.into_iter().chain(last_writes) {
            builder.statement(Memory::Write(access), &operands);
        }
        let repeated = builder.arith(Arith::Sub, &[end, last]);
        let gained = choose_first(builder, repeated, &seeds, &gained);
        let pairs = body.reductions.iter().zip(partials.into_iter().zip(gained));
        pairs.map(|(reduction, (partial, gained))| reduction.join(builder, [partial, gained])).collect()
    }

    /// Runs one vector but for its writes.
    fn postponing(
        &mut self,
        rewriter: &mut Rewriter,
        start_and_position: [Value; 2],
        seeds: &[Value],
    ) -> (Vec<Value>, Vec<Postponed>) {
        let first = rewriter.new.arith(Arith::Add, &start_and_position);
        let strip = Strip { first, lanes: self.schedule.lanes, count: None };
        let mut lanes = Lanes::new(self.vectoriser, rewriter, self.body, strip, seeds);
        lanes.postponed = Some(Vec::new());
        lanes.ops(&self.body.function[self.body.region].ops);
        (lanes.yields(), lanes.postponed.unwrap_or_default())
    }
}
