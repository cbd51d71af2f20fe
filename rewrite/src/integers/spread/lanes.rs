//! Finds where lanes come from, and brings those that an op wants into one vector.

use nc_dialects::{ANY_LANE, Access, Arith, Builder, Kind, Memory, OpData, Rewriter, Scalar, Value, Vector};

use super::{Order, Spreader};
use crate::windows::Window;

/// A lane of a new vector that is no permute, unless it is one whose value does not matter.
pub type Source = Option<(Value, u32)>;

/// What a lane of a gathered vector holds.
#[derive(Clone, Copy)]
pub enum Slot {
    From(Source),
    Zero,
}

impl Spreader<'_> {
    /// The lanes in each part of a vector that has been widened from one size of lane to another.
    pub(super) fn layout(&self, order: Order, lanes: u32, from_bytes: u32, to_bytes: u32) -> Vec<Vec<u32>> {
        let mut parts = vec![(0..lanes).collect::<Vec<u32>>()];
        for bytes in (from_bytes.ilog2()..to_bytes.ilog2()).map(|level| 2 << level) {
            let run = match order {
                Order::Natural => self.target.lanes(bytes).min(parts[0].len() as u32 / 2),
                Order::Blocks => Vector::PACKED_BLOCK / bytes,
                Order::Alternate => 1,
            };
            let half = |part: &[u32], side| {
                part.chunks(run as usize).skip(side).step_by(2).flatten().copied().collect()
            };
            parts = parts.iter().flat_map(|part| [half(part, 0), half(part, 1)]).collect();
        }
        parts
    }

    /// These lanes of an old value.
    pub(super) fn part(&mut self, rewriter: &mut Rewriter, value: Value, lanes: &[u32]) -> Value {
        let slots: Vec<Slot> =
            sources(&rewriter.new, rewriter.get(value), lanes).into_iter().map(Slot::From).collect();
        gather(&mut rewriter.new, rewriter.old.ty(value).scalar, &slots)
    }

    /// Where these lanes of an old value come from. If that is every `period`th lane of a window, another
    /// window may have them too. Those that are a multiple of `period` from the first are preferred, so that
    /// they are shared.
    pub(super) fn locate(
        &mut self,
        rewriter: &mut Rewriter,
        value: Value,
        lanes: &[u32],
        period: u32,
    ) -> Vec<Source> {
        let found = sources(&rewriter.new, rewriter.get(value), lanes);
        let moved =
            phase(&found, period).and_then(|(read, phase)| self.move_window(rewriter, read, phase, period));
        let Some((read, phase)) = moved else { return found };
        (0..lanes.len() as u32).map(|lane| Some((read, period * lane + phase))).collect()
    }

    fn move_window(
        &mut self,
        rewriter: &mut Rewriter,
        read: Value,
        phase: u32,
        period: u32,
    ) -> Option<(Value, u32)> {
        let (own, ty) = (*self.windows.get(&read)?, rewriter.new.ty(read));
        let size = i64::from(ty.scalar.bytes());
        let all = self.survey.windows.as_ref()?.reads.iter().map(|&(_, window)| window);
        let all = all.filter(|window| window.stream == own.stream);
        let first = all.clone().map(|window| i64::from(window.offset)).min()?;
        let rank = |window: Window| {
            let behind = i64::from(own.offset) - i64::from(window.offset);
            let phase = u32::try_from(behind / size + i64::from(phase))
                .ok()
                .filter(|&phase| phase < period && behind % size == 0)?;
            let is_preferred = (i64::from(window.offset) - first) % (size * i64::from(period)) == 0;
            Some(((is_preferred, window.offset), window, phase))
        };
        let (_, window, phase) = all.filter_map(rank).max_by_key(|&(rank, ..)| rank)?;
        let data = rewriter.new.producer(read)?.clone();
        let Kind::Memory(Memory::Read(access)) = data.kind else { return None };
        let offset = access.offset.checked_add(window.offset.checked_sub(own.offset)?)?;
        Some((self.read_window(rewriter, window, Access { offset, ..access }, data.operands[0]), phase))
    }

    /// Reads each window once. The loop does not write its memory, so any time will do.
    pub(super) fn read(&mut self, rewriter: &mut Rewriter, data: &OpData) -> Option<Value> {
        let Kind::Memory(Memory::Read(access)) = data.kind else { return None };
        let &(_, window) =
            self.survey.windows.as_ref()?.reads.iter().find(|(value, _)| *value == data.results[0])?;
        Some(self.read_window(rewriter, window, access, rewriter.get(data.operands[0])))
    }

    fn read_window(
        &mut self,
        rewriter: &mut Rewriter,
        window: Window,
        access: Access,
        address: Value,
    ) -> Value {
        let ty = self.survey.windows.as_ref().expect("the region has windows").streams[window.stream].ty;
        let read = *self
            .reads
            .entry(window)
            .or_insert_with(|| rewriter.new.value(Memory::Read(access), &[address], ty));
        self.windows.insert(read, window);
        read
    }
}

/// Where some lanes of a new vector come from.
pub fn sources(builder: &Builder, vector: Value, lanes: &[u32]) -> Vec<Source> {
    let trace = |&lane: &u32| {
        let (mut vector, mut lane) = (vector, lane);
        while let Some(OpData { kind: Kind::Vector(Vector::Permute(indices)), operands, .. }) =
            builder.producer(vector)
        {
            lane = Some(indices[lane as usize]).filter(|&index| index != ANY_LANE)?;
            for &operand in operands {
                vector = operand;
                let Some(later) = lane.checked_sub(builder.ty(operand).lanes) else { break };
                lane = later;
            }
        }
        Some((vector, lane))
    };
    lanes.iter().map(trace).collect()
}

/// The vector of which some sources are every `period`th lane, and the first of those lanes.
pub fn phase(sources: &[Source], period: u32) -> Option<(Value, u32)> {
    let (vector, first) = sources[0].filter(|&(_, first)| first < period)?;
    sources
        .iter()
        .zip(0..)
        .all(|(&source, lane)| source == Some((vector, period * lane + first)))
        .then_some((vector, first))
}

/// A vector of these slots, whose sources all have lanes of type `scalar`.
pub fn gather(builder: &mut Builder, scalar: Scalar, slots: &[Slot]) -> Value {
    let zeros = builder.bits(scalar.by(slots.len() as u32), 0);
    let mut operands: Vec<Value> = Vec::new();
    let mut index = |(vector, lane): (Value, u32)| {
        if !operands.contains(&vector) {
            operands.push(vector);
        }
        operands
            .iter()
            .take_while(|&&operand| operand != vector)
            .map(|&operand| builder.ty(operand).lanes)
            .sum::<u32>()
            + lane
    };
    let of_slot = |(slot, position): (&Slot, u32)| match *slot {
        Slot::From(source) => source.map_or(ANY_LANE, &mut index),
        Slot::Zero => index((zeros, position)),
    };
    let indices: Vec<u32> = slots.iter().zip(0..).map(of_slot).collect();
    if operands.is_empty() { zeros } else { builder.permute(&operands, indices) }
}

/// A vector of `wide` integers, each of which extends the narrower one of type `scalar` that a slot has.
pub fn gather_extended(builder: &mut Builder, scalar: Scalar, slots: &[Slot], wide: Scalar) -> Value {
    let padding = (wide.bytes() / scalar.bytes() - 1) as usize;
    let padded = |&slot: &Slot| match (slot, scalar.is_signed()) {
        (Slot::From(None), _) => vec![slot; 1 + padding],
        (_, true) => [vec![Slot::From(None); padding], vec![slot]].concat(),
        (_, false) => [vec![slot], vec![Slot::Zero; padding]].concat(),
    };
    let narrow = gather(builder, scalar, &slots.iter().flat_map(padded).collect::<Vec<_>>());
    let mut words = builder.bitcast(narrow, if scalar.is_signed() { wide.signed() } else { wide });
    if scalar.is_signed() {
        words = builder.arith_with(Arith::Shr, words, (wide.bits() - scalar.bits()).into());
    }
    builder.cast(words, wide)
}

/// The natural order of a vector, from its parts and the lanes that each holds.
pub fn assemble(builder: &mut Builder, parts: &[Value], layout: &[Vec<u32>]) -> Value {
    let mut indices = vec![ANY_LANE; layout.iter().map(Vec::len).sum()];
    layout.iter().flatten().zip(0..).for_each(|(&lane, index)| indices[lane as usize] = index);
    builder.permute(parts, indices)
}
