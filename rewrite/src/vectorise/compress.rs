//! Stores at a count of the iterations that store, as a filter of a list makes. The lanes that store are packed
//! together, and written in one piece.

use nc_analysis::{Facts, Poly, choice};
use nc_dialects::{Access, Arith, Builder, Control, Kind, Memory, Op, Scalar, Target, Type, Value, Vector};
use rustc_hash::FxHashMap;

use super::accesses::Pattern;
use super::body::Body;
use super::lanes::Lanes;
use super::offset_address;
use super::scans::{Join, Scan};

/// A scan that adds 1 where a condition has this truth, and otherwise 0.
#[derive(Clone, Copy)]
pub struct Tally {
    pub condition: Value,
    truth: bool,
}

/// A store `offset` elements past a tally, in just the iterations that raise that.
pub struct Compressed {
    pub scan: usize,
    offset: Poly,
}

impl Body<'_> {
    pub fn tally(&self, scan: &Scan) -> Option<Tally> {
        let term = scan.step.filter(|step| step.join == Join::Op(Arith::Add))?.term?;
        let (condition, sides) =
            choice(self.function, term).filter(|&(condition, _)| self.varies(condition))?;
        match sides.map(|side| self.function.integer(side)) {
            [Some(1), Some(0)] => Some(Tally { condition, truth: true }),
            [Some(0), Some(1)] => Some(Tally { condition, truth: false }),
            _ => None,
        }
    }

    /// The stores of this kind that the target has an instruction for.
    pub fn compressed_stores(&self, facts: &Facts, target: &Target) -> FxHashMap<Op, Compressed> {
        let (function, nesting) = (self.function, facts.nesting());
        let compressed = |store: Op| {
            let branch =
                nesting.enclosing(store).next().filter(|&op| function[op].kind == Control::If.into())?;
            let is_true = nesting.region(store) == function[branch].regions[0];
            let is_guard =
                |tally: Tally| (tally.condition, tally.truth) == (function[branch].operands[0], is_true);
            let scan = self.scans.iter().position(|scan| self.tally(scan).is_some_and(is_guard))?;
            let offset = facts.offset(store)? - &Poly::symbol(self.scans[scan].present);
            let element = function.ty(function[store].operands[0]).scalar;
            let data = element.by(target.lanes(element.bytes()));
            let operands = [data, data.of(Scalar::Bool)];
            target.instructions.cost(&Vector::Compress.into(), &operands, &[], Some(data))?;
            let is_plain = nesting.region(branch) == self.region
                && function.ty(self.scans[scan].present) == Type::I64
                && nesting.is_invariant(self.op, &offset);
            is_plain.then_some((store, Compressed { scan, offset }))
        };
        let scatters = self.ops.iter().copied().filter(|&op| {
            function[op].kind == Kind::Memory(Memory::Store)
                && matches!(self.accesses.pattern(op), Some(Pattern::Indexed { .. }))
        });
        scatters.filter_map(compressed).collect()
    }

    /// The tally, if the stores at it are all that needs a scan, so that no lane has to have its own count.
    pub fn bare_tally(&self, position: usize) -> Option<Tally> {
        let scan = &self.scans[position];
        let is_bare = self.compressed.values().any(|store| store.scan == position)
            && !self.is_widened(scan.present)
            && !self.is_widened(scan.next);
        self.tally(scan).filter(|_| is_bare)
    }
}

impl Lanes<'_, '_, '_> {
    /// Each lane gets the count after the whole strip.
    pub(super) fn count(&mut self, position: usize, tally: Tally) -> Value {
        let (mut counted, before) = (self.vector(tally.condition), self.states[position][0]);
        if !tally.truth {
            counted = self.as_mut().arith(Arith::Not, &[counted]);
        }
        let (counted, builder) =
            (self.active_within(Some(counted)).unwrap_or(counted), &mut self.rewriter.new);
        let lanes = builder.ty(before).lanes;
        let gain = (0..self.strip.lanes).step_by(lanes as usize).fold(builder.index(0), |gain, first| {
            let (_, count) = counted_block(builder, counted, first, lanes);
            builder.arith(Arith::Add, &[gain, count])
        });
        let gain = builder.splat(gain, lanes);
        let after = builder.arith(Arith::Add, &[before, gain]);
        builder.permute(&[after], (0..self.strip.lanes).map(|lane| lane % lanes))
    }

    pub(super) fn compress(&mut self, op: Op, store: &Compressed) {
        let function = self.body.function;
        let (view, _) = function.indexed_access(op).expect("it is a store");
        let (elements, mask) =
            (self.vector(function[op].operands[0]), self.active().expect("it is in a branch"));
        let (start, builder) = (offset_address(self.rewriter, view, &store.offset), &mut self.rewriter.new);
        let (before, bytes) = (self.states[store.scan][0], function.view(view).element.bytes());
        let lanes = builder.ty(before).lanes;
        let last = if self.body.bare_tally(store.scan).is_some() { 0 } else { lanes - 1 };
        let mut position = builder.extract(before, last);
        for first in (0..self.strip.lanes).step_by(lanes as usize) {
            let ((mask, count), block) =
                (counted_block(builder, mask, first, lanes), builder.slice(elements, first, lanes));
            let packed = builder.value(Vector::Compress, &[block, mask], builder.ty(block));
            let leading = builder.value(Vector::FirstLanes, &[count], builder.ty(mask));
            let offset = builder.arith_with(Arith::Mul, position, bytes.into());
            let address = builder.arith(Arith::Add, &[start, offset]);
            let access = Access { space: function.view(view).space, offset: 0 };
            builder.statement(Memory::Write(access), &[packed, address, leading]);
            position = builder.arith(Arith::Add, &[position, count]);
        }
    }
}

/// Some lanes of a mask, and how many of them are true.
fn counted_block(builder: &mut Builder, mask: Value, first: u32, lanes: u32) -> (Value, Value) {
    let block = builder.slice(mask, first, lanes);
    (block, builder.value(Vector::Count, &[block], Type::I64))
}
