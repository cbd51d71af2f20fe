//! Ways to do a pattern in two stages: make two middle registers from the sources, and then the result
//! from those.

use std::collections::BTreeMap;
use std::ops::Range;

use super::native::{operand_pairs, through};
use super::pattern::{place, position, source};
use super::{ANY, Action, BLOCK, JUNK, Native, Pattern, Precondition, Program, Request, SECOND, Table, ZERO};

pub(super) struct Decomposition {
    pub first: [Pattern; 2],
    pub last: Last,
}

pub(super) enum Last {
    Shuffle(Pattern),
    Given(Program),
}

pub(super) type Rung = fn(&Pattern) -> Option<Decomposition>;

/// For patterns that the search fails on: each rung leaves parts that move their bytes less far.
pub(super) const LADDER: [Rung; 5] = [
    joined_sources,
    |pattern| coarse_first(pattern, BLOCK, BLOCK),
    |pattern| coarse_first(pattern, 2, 2).filter(|parts| parts.first[1] == Pattern::EMPTY),
    |pattern| coarse_first(pattern, 8, 8).filter(|_| pattern.granule() > 1),
    joined_sources,
];

/// Pairs of a span, within which the fine stage moves bytes, and the unit that the coarse stage moves.
const GRAINS: [(usize, usize); 8] = [(32, 32), (16, 16), (16, 8), (16, 4), (16, 2), (8, 8), (8, 4), (2, 2)];

/// Every decomposition that is worth a try. Most patterns can end in any zip, so one that leaves parts as
/// hard as the whole is tried only if `is_last`: when each part has to be one instruction.
pub(super) fn all<E>(table: &Table<E>, request: Request, is_last: bool) -> Vec<Decomposition> {
    let pattern = &request.pattern;
    let (size, granule) = (pattern.size(), pattern.granule());
    let simple: [Rung; 8] = [
        blended_sources,
        joined_sources,
        blend_first,
        zeros_last,
        sided_halves,
        packed_first,
        low_half_first,
        joined_bytes,
    ];
    let mut found: Vec<_> = simple.iter().filter_map(|rung| rung(pattern)).collect();

    for (span, unit) in GRAINS.into_iter().filter(|&(span, _)| span >= granule) {
        found.extend(coarse_first(pattern, span, unit));
        found.extend(fine_first(pattern, span, unit));
    }
    let is_easier = |part: &Pattern| {
        *part == Pattern::EMPTY
            || part.sources() != [true; 2] && (pattern.sources() == [true; 2] || part.granule() > granule)
    };
    for (row, native) in table.rows(size).filter(|(_, native)| native.has_no_choices(size)) {
        let is_zip = native.sources == 2 && native.precondition == Precondition::None;
        let parts = native_last(pattern, row, native, size);
        found.extend(parts.filter(|parts| is_last || !is_zip || parts.first.iter().all(is_easier)));
        if native.sources == 2 && native.accepts_sources(request.mask_width) && pattern.sources() == [true; 2]
        {
            found.extend(native_first(pattern, native, size));
        }
    }
    found.retain(|parts| !parts.first.contains(pattern));
    found
}

fn shuffled(first: [Pattern; 2], last: Pattern) -> Option<Decomposition> {
    Some(Decomposition { first, last: Last::Shuffle(last) })
}

/// One middle register, in which the last stage finds each byte.
fn looked_up(pattern: &Pattern, middle: &Pattern) -> Option<Decomposition> {
    let (mut needed, mut last) = (Pattern::EMPTY, *pattern);
    for (to, from) in pattern.moves() {
        let found = middle.0.iter().position(|&byte| byte == from)?;
        (needed.0[found], last.0[to]) = (from, found as u8);
    }
    shuffled([needed, Pattern::EMPTY], last)
}

/// Shuffles each source by itself, and blends.
fn blended_sources(pattern: &Pattern) -> Option<Decomposition> {
    (pattern.sources() == [true; 2]).then_some(())?;
    let first = [0, 1].map(|own| pattern.without(|_, from| source(from) != own));
    shuffled(first, pattern.map(|to, from| place(source(from), to)))
}

/// Shuffles each source by itself, with zeros where the other goes.
fn joined_sources(pattern: &Pattern) -> Option<Decomposition> {
    (pattern.sources() == [true; 2]).then_some(())?;
    let first = [0, 1].map(|own| pattern.map(|_, from| if source(from) == own { from } else { ZERO }));
    Some(Decomposition { first, last: Last::Given(Program::or(pattern.size())) })
}

/// Makes the even bytes and the odd bytes apart, which shifts of words can do.
fn joined_bytes(pattern: &Pattern) -> Option<Decomposition> {
    pattern.stays_within(2).then_some(())?;
    let first = [0, 1].map(|own| pattern.map(|to, from| if to % 2 == own { from } else { ZERO }));
    Some(Decomposition { first, last: Last::Given(Program::or(pattern.size())) })
}

fn blend_first(pattern: &Pattern) -> Option<Decomposition> {
    (pattern.sources() == [true; 2]).then_some(())?;
    let mut blend = Pattern::EMPTY;
    pattern.moves().try_for_each(|(_, from)| blend.put(position(from), from))?;
    looked_up(pattern, &blend)
}

fn zeros_last(pattern: &Pattern) -> Option<Decomposition> {
    pattern.has_zeros().then_some(())?;
    shuffled([pattern.without(|_, from| from == ZERO), Pattern::EMPTY], pattern.map(|to, _| to as u8))
}

/// For shuffles that reach only half of each block.
fn low_half_first(pattern: &Pattern) -> Option<Decomposition> {
    (pattern.stays_within(BLOCK / 2) && pattern.sources() != [true; 2]).then_some(())?;
    let is_low = |to: usize| to % BLOCK < BLOCK / 2;
    let mut middle = pattern.without(|to, _| !is_low(to));
    pattern.moves().filter(|&(to, _)| !is_low(to)).for_each(|(_, from)| middle.0[position(from)] = from);
    let last = Pattern(std::array::from_fn(|to| match pattern.0[to] {
        ANY => ANY,
        _ if is_low(to) => to as u8,
        from => from & !SECOND,
    }));
    shuffled([middle, Pattern::EMPTY], last)
}

/// Puts the units of a pattern's bytes in a register, each in the first free one of its slots.
struct Packer {
    unit: usize,
    registers: [Pattern; 2],
}

impl Packer {
    fn new(unit: usize) -> Packer {
        Packer { unit, registers: [Pattern::EMPTY; 2] }
    }

    /// Where the byte `from` went, with the unit that it is part of. Each slot is a place in the registers.
    fn add_byte(&mut self, from: u8, slots: impl Iterator<Item = u8> + Clone) -> Option<u8> {
        let start = from - from % self.unit as u8;
        let slot = self.add(&Pattern::new(start..start + self.unit as u8).0[..self.unit], slots)?;
        Some(slot + from - start)
    }

    /// The slot that has these contents, or that was free and now does.
    fn add(&mut self, contents: &[u8], mut slots: impl Iterator<Item = u8> + Clone) -> Option<u8> {
        let held = |slot: u8| &self.registers[source(slot)].0[position(slot)..][..self.unit];
        let slot = slots.clone().find(|&slot| held(slot) == contents);
        let slot = slot.or_else(|| slots.find(|&slot| held(slot).iter().all(|&byte| byte == ANY)))?;
        self.registers[source(slot)].0[position(slot)..][..self.unit].copy_from_slice(contents);
        Some(slot)
    }

    /// The slots of the span that holds `position` in these registers.
    fn slots(
        &self,
        registers: Range<usize>,
        position: usize,
        span: usize,
    ) -> impl Iterator<Item = u8> + Clone + use<> {
        let (start, unit) = (position / span * span, self.unit);
        registers
            .flat_map(move |register| (start..start + span).step_by(unit).map(move |at| place(register, at)))
    }
}

/// Moves whole units to the spans that want them, and then bytes within the spans.
fn coarse_first(pattern: &Pattern, span: usize, unit: usize) -> Option<Decomposition> {
    (!pattern.stays_within(span)).then_some(())?;
    let (mut packer, mut last) = (Packer::new(unit), *pattern);
    // In order of their sources, units stay as regular as they were. Those in the right span go first,
    // so that a source may serve as it is.
    let mut moves: Vec<(usize, u8)> = pattern.moves().collect();
    moves.sort_by_key(|&(to, from)| (unit == span && to / span != position(from) / span, from));
    for (to, from) in moves {
        last.0[to] = packer.add_byte(from, packer.slots(0..2, to, span))?;
    }
    shuffled(packer.registers, last)
}

/// Makes each unit of the result in the span of its sources, and then moves the units.
fn fine_first(pattern: &Pattern, span: usize, unit: usize) -> Option<Decomposition> {
    (!pattern.stays_within(span) || pattern.sources() == [true; 2] && span < BLOCK).then_some(())?;
    let (mut packer, mut last) = (Packer::new(unit), Pattern::EMPTY);
    let mut units: Vec<(usize, &[u8])> = pattern.0.chunks(unit).enumerate().collect();
    units.sort_by_key(|(_, contents)| contents.iter().min().map(|&from| source(from)));
    for (k, contents) in units.into_iter().filter(|(_, contents)| contents.iter().any(|&from| from != ANY)) {
        let mut moved = contents.iter().copied().filter(|&from| from < ZERO);
        let home = moved.next().unwrap_or((k * unit) as u8);
        moved.all(|from| position(from) / span == position(home) / span).then_some(())?;
        // Shuffles of less than a block take one source.
        let registers = if span < BLOCK { source(home)..source(home) + 1 } else { 0..2 };
        let slot = packer.add(contents, packer.slots(registers, position(home), span))?;
        last.0[k * unit..][..unit].iter_mut().zip(slot..).for_each(|(byte, from)| *byte = from);
    }
    shuffled(packer.registers, last)
}

/// The slots in a block of a register for what comes from one source: the low half, or the high.
fn side(packer: &Packer, register: usize, to: usize, from: u8) -> impl Iterator<Item = u8> + Clone + use<> {
    packer.slots(register..register + 1, to / BLOCK * BLOCK + source(from) * BLOCK / 2, BLOCK / 2)
}

/// Gathers what is wanted of each source in a half of each block, and then sorts it out.
fn packed_first(pattern: &Pattern) -> Option<Decomposition> {
    (pattern.sources() == [true; 2]).then_some(())?;
    let (mut packer, mut last) = (Packer::new(4), *pattern);
    for (to, from) in pattern.moves() {
        last.0[to] = packer.add_byte(from, side(&packer, 0, position(from), from))?;
    }
    shuffled(packer.registers, last)
}

/// Draws the low half of each block from one register and the high half from another. A half that has
/// two sources gets a register that is packed from both.
fn sided_halves(pattern: &Pattern) -> Option<Decomposition> {
    (pattern.sources() == [true; 2] && pattern.stays_within(BLOCK) && pattern.granule() >= 4).then_some(())?;
    let (mut packer, mut last) = (Packer::new(4), *pattern);
    for half in 0..2 {
        let own = pattern.without(|to, _| to % BLOCK / (BLOCK / 2) != half);
        let is_mixed = own.sources() == [true; 2];
        for (to, from) in own.moves() {
            last.0[to] = if is_mixed {
                packer.add_byte(from, side(&packer, half, to, from))?
            } else {
                packer.add_byte(from, packer.slots(half..half + 1, position(from), 4))?
            };
        }
    }
    shuffled(packer.registers, last)
}

/// Each byte that an instruction with no choices writes, and its place in the operands.
fn byte_moves<E>(native: &Native<E>, size: usize) -> impl Iterator<Item = (usize, u8)> {
    (0..size).map(move |to| match native.source_of(size, to / native.element, 0) {
        from @ (ZERO | JUNK) => (to, from),
        from => (to, place(source(from), position(from) * native.element + to % native.element)),
    })
}

/// Ends with an instruction that has no choices, which says what its operands must be.
fn native_last<E>(pattern: &Pattern, row: usize, native: &Native<E>, size: usize) -> Option<Decomposition> {
    (native.precondition != Precondition::Mask).then_some(())?;
    let mut first = [Pattern::EMPTY; 2];
    for (to, from) in byte_moves(native, size).filter(|&(to, _)| pattern.0[to] != ANY) {
        if from >= ZERO {
            (pattern.0[to] == from).then_some(())?;
            continue;
        }
        first[source(from)].put(position(from), pattern.0[to])?;
        if native.precondition == Precondition::HighHalfZero {
            let high = (position(from) / native.element + 1) * native.element;
            first[source(from)].0[high..][..native.element].fill(ZERO);
        }
    }
    let last = Program::of(Action::Shuffle { row, controls: vec![0] }, size, native.cost(size));
    Some(Decomposition { first, last: Last::Given(last) })
}

/// Starts with an instruction that has no choices, if that brings together all that is wanted.
fn native_first<E>(pattern: &Pattern, native: &Native<E>, size: usize) -> Option<Decomposition> {
    operand_pairs(pattern).into_iter().find_map(|operands| {
        looked_up(pattern, &Pattern::new(byte_moves(native, size).map(|(_, from)| through(operands, from))))
    })
}

/// The pattern in parts that are zero but for the bytes that go one distance from one source. With each
/// come its three stages: move blocks, shift them, and clear the other bytes.
pub(super) fn by_distance(pattern: &Pattern) -> Vec<(Pattern, [Pattern; 3])> {
    let cleared = pattern.map(|_, _| ZERO);
    let mut groups = BTreeMap::new();
    for (to, from) in pattern.moves() {
        let beside = to / BLOCK * BLOCK + position(from) % BLOCK;
        let key = (source(from), position(from) as isize - beside as isize, beside as isize - to as isize);
        let (whole, [blocks, shift, clear]) =
            groups.entry(key).or_insert((cleared, [Pattern::EMPTY, Pattern::EMPTY, cleared]));
        (whole.0[to], blocks.0[beside], shift.0[to], clear.0[to]) = (from, from, beside as u8, to as u8);
    }
    groups.into_values().collect()
}
