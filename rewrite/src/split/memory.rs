//! Splits reads and writes, whose pieces touch exactly the bytes that the whole does.

use nc_dialects::{Access, Arith, Effect, Function, Memory, Op, OpData, Region, Space, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::{Pieces, Splitter};

/// The vector reads so far. Until their memory changes, users may read any part of them again.
#[derive(Default)]
pub(super) struct Reads {
    whole: FxHashMap<Value, Read>,
    /// By old value, first lane and number of lanes.
    parts: FxHashMap<(Value, u32, u32), Value>,
    /// How many writes have been passed.
    clock: u32,
    last_write: FxHashMap<Space, u32>,
}

#[derive(Clone, Copy)]
struct Read {
    access: Access,
    address: Value,
    mask: Option<Value>,
    region: Region,
    time: u32,
}

impl Reads {
    pub fn note_effect(&mut self, function: &Function, op: Op) {
        if function[op].kind.effect() == Effect::Writes {
            self.clock += 1;
            self.last_write.insert(function.space(op).unwrap_or(Space::SHARED), self.clock);
        }
    }

    /// The fixed part and the old address of the read that gave `value`.
    pub fn place(&self, value: Value) -> (Access, Value) {
        (self.whole[&value].access, self.whole[&value].address)
    }

    fn is_unchanged(&self, read: &Read) -> bool {
        let before = |space| self.last_write.get(&space).is_none_or(|&time| time <= read.time);
        match read.access.space {
            Space::SHARED => self.clock == read.time,
            space => before(space) && before(Space::SHARED),
        }
    }
}

impl Splitter<'_> {
    pub(super) fn read(&mut self, access: Access, data: &OpData) {
        let (value, address, mask) = (data.results[0], data.operands[0], data.operands.get(1).copied());
        let read = Read { access, address, mask, region: self.region, time: self.reads.clock };
        self.reads.whole.insert(value, read);
        self.held[value] = Some(self.read_pieces(value, self.usual_type(value)));
    }

    /// Whether `value` comes from a read that would give the same here.
    pub(super) fn can_read_again(&self, value: Value) -> bool {
        self.reads
            .whole
            .get(&value)
            .is_some_and(|read| read.region == self.region && self.reads.is_unchanged(read))
    }

    pub(super) fn can_read_part(&self, value: Value) -> bool {
        self.can_read_again(value) && self.reads.whole[&value].mask.is_none()
    }

    pub(super) fn read_pieces(&mut self, value: Value, piece: Type) -> Pieces {
        let Read { access, address, mask, .. } = self.reads.whole[&value];
        if let Some(mask) = mask {
            let masks = self.mask_without_padding(mask, self.beside(mask, piece));
            let read = |(mask, k)| {
                let (access, address) = self.advance(access, address, k * piece.bytes());
                self.new.value(Memory::Read(access), &[address, mask], piece)
            };
            return masks.into_iter().zip(0..).map(read).collect();
        }
        let (mut parts, mut indices, mut passed) = (Vec::new(), Vec::new(), 0);
        for (first, lanes) in spans(self.old.ty(value).lanes, piece.lanes) {
            let part = self.read_part(value, first, lanes);
            parts.push(if lanes == 1 { self.new.splat(part, 2) } else { part });
            let overlap = indices.len() as u32 - first;
            indices.extend(passed + overlap..passed + lanes);
            passed += lanes.max(2);
        }
        self.arrange(&parts, indices, piece.lanes)
    }

    /// Reads some consecutive lanes of an unmasked read.
    pub(super) fn read_part(&mut self, value: Value, first: u32, lanes: u32) -> Value {
        if let Some(&part) = self.reads.parts.get(&(value, first, lanes)) {
            return part;
        }
        let (Read { access, address, .. }, scalar) = (self.reads.whole[&value], self.old.ty(value).scalar);
        let (access, address) = self.advance(access, address, first * scalar.bytes());
        let part = self.new.value(Memory::Read(access), &[address], scalar.by(lanes));
        self.reads.parts.insert((value, first, lanes), part);
        part
    }

    pub(super) fn write(&mut self, access: Access, operands: &[Value]) {
        let (value, address) = (operands[0], operands[1]);
        if operands.len() == 2 && self.try_writing_fields(access, value, address).is_some() {
            return;
        }
        let pieces = self.handiest_pieces(value);
        let piece = self.new.ty(pieces[0]);
        if let Some(&mask) = operands.get(2) {
            let masks = self.mask_without_padding(mask, self.beside(mask, piece));
            for ((&data, mask), k) in pieces.iter().zip(masks).zip(0..) {
                let (access, address) = self.advance(access, address, k * piece.bytes());
                self.new.statement(Memory::Write(access), &[data, address, mask]);
            }
            return;
        }
        for (first, lanes) in spans(self.old.ty(value).lanes, piece.lanes) {
            let (position, lane) = ((first / piece.lanes) as usize, first % piece.lanes);
            let data = if lane + lanes <= piece.lanes {
                self.new.slice(pieces[position], lane, lanes)
            } else {
                self.arrange(&pieces[position..], lane..lane + lanes, lanes)[0]
            };
            let (access, address) = self.advance(access, address, first * piece.scalar.bytes());
            self.new.statement(Memory::Write(access), &[data, address]);
        }
    }

    /// The access and the new address for what lies `bytes` further on.
    pub(super) fn advance(&mut self, access: Access, address: Value, bytes: u32) -> (Access, Value) {
        let address = self.scalar(address);
        match access.offset.checked_add_unsigned(bytes) {
            Some(offset) => (Access { offset, ..access }, address),
            None => (access, self.new.arith_with(Arith::Add, address, bytes.into())),
        }
    }

    pub(super) fn gather(&mut self, data: &OpData) {
        let result = data.results[0];
        let (piece, operands) = self.indexed_operands(self.old.ty(result), &data.operands);
        let gather = |operands: &Values| self.new.value(data.kind.clone(), operands, piece);
        self.held[result] = Some(operands.iter().map(gather).collect());
    }

    pub(super) fn scatter(&mut self, data: &OpData) {
        let whole = self.old.ty(data.operands[0]);
        let (piece, operands) = self.indexed_operands(whole, &data.operands[1..]);
        let values = self.pieces(data.operands[0], piece);
        for (&value, operands) in self.pad_with_last_lane(&values, whole.lanes).iter().zip(operands) {
            self.new.statement(data.kind.clone(), &[&[value], &operands[..]].concat());
        }
    }

    /// The type of each piece of a gather or scatter, and its `(address, indices[, mask])`. The padding
    /// goes to the same element as the last lane.
    fn indexed_operands(&mut self, whole: Type, operands: &[Value]) -> (Type, Vec<Values>) {
        let (address, index) = (self.scalar(operands[0]), self.old.ty(operands[1]).scalar);
        let piece = whole.scalar.by(self.piece_lanes(whole, whole.scalar.bytes().max(index.bytes())));
        let indices = self.pieces(operands[1], piece.of(index));
        let indices = self.pad_with_last_lane(&indices, whole.lanes);
        let masks = operands.get(2).map(|&mask| self.mask_without_padding(mask, self.beside(mask, piece)));
        let of_piece =
            |k: usize| [address, indices[k]].into_iter().chain(masks.iter().map(|masks| masks[k])).collect();
        (piece, (0..indices.len()).map(of_piece).collect())
    }
}

/// The first lane and the length of accesses that cover `lanes` lanes and no more. Each length is a power
/// of two up to `longest`, so the last access may overlap the one before.
fn spans(lanes: u32, longest: u32) -> Vec<(u32, u32)> {
    let longest = longest.min(1 << lanes.ilog2());
    let mut spans: Vec<_> = (0..lanes / longest).map(|k| (k * longest, longest)).collect();
    if !lanes.is_multiple_of(longest) {
        let last = (lanes % longest).next_power_of_two();
        spans.push((lanes - last, last));
    }
    spans
}
