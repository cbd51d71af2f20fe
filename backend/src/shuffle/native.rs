//! The rows of a table of shuffles, and the search for one that does a whole pattern.

use nc_dialects::Cost;

use super::pattern::{place, position, source};
use super::{ANY, Action, BLOCK, Pattern, Program, Request, Slot, Step, Table, ZERO};

/// From [`Native::source`], for an element that the instruction fills with nothing useful.
pub(crate) const JUNK: u8 = 0xfe;

/// What a write mask adds: it takes up a register, and merging may need a copy.
const MASK_COST: f32 = 0.06;

/// What an operand of zeros adds: it too takes up a register, and may have to be made anew.
const ZERO_COST: f32 = 0.055;

/// One instruction. Its control, an immediate or a vector, has *fields*. Each makes one choice, for one
/// element of the result or for several.
pub(crate) struct Native<E> {
    /// The size of what it moves.
    pub element: usize,
    /// The sizes of register that it has, or-ed together.
    pub sizes: usize,
    /// How many registers it moves elements from.
    pub sources: usize,
    /// Whether it can move an element to another block.
    pub crosses_blocks: bool,
    /// Element `k` obeys field `k` modulo this.
    pub fields: usize,
    /// How many choices each field has, given the number of elements in a register.
    pub choices: fn(u8) -> u8,
    /// What goes in an element of the result, as in a [`Pattern`], or [`JUNK`].
    pub source: fn(At) -> u8,
    pub precondition: Precondition,
    /// Whether a write mask with a bit for each element can go with it.
    pub takes_mask: bool,
    /// For a register of one block, and for wider ones.
    pub costs: [Cost; 2],
    pub encoding: E,
}

/// What a packing instruction, which would saturate, demands of the wide elements that it halves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precondition {
    None,
    HighHalfZero,
    Mask,
}

/// An element of the result, and the choice that its field makes. All count elements.
#[derive(Clone, Copy)]
pub(crate) struct At {
    pub lane: u8,
    pub choice: u8,
    pub lanes: u8,
    /// Where its block starts, and its position there.
    pub block: u8,
    pub offset: u8,
    pub block_lanes: u8,
}

impl<E> Native<E> {
    /// A shuffle of two sources inside blocks, with no choices.
    pub const fn simple(
        element: usize,
        sizes: usize,
        source: fn(At) -> u8,
        costs: [Cost; 2],
        encoding: E,
    ) -> Self {
        Native {
            element,
            sizes,
            sources: 2,
            crosses_blocks: false,
            fields: 1,
            choices: |_| 1,
            source,
            precondition: Precondition::None,
            takes_mask: false,
            costs,
            encoding,
        }
    }

    pub(super) fn cost(&self, size: usize) -> Cost {
        self.costs[usize::from(size > BLOCK)]
    }

    pub(super) fn lanes(&self, size: usize) -> usize {
        size / self.element
    }

    pub(super) fn has_no_choices(&self, size: usize) -> bool {
        (self.choices)(self.lanes(size) as u8) == 1
    }

    pub(super) fn source_of(&self, size: usize, lane: usize, choice: u8) -> u8 {
        let (lane, block_lanes) = (lane as u8, (BLOCK / self.element).max(1) as u8);
        let offset = lane & (block_lanes - 1);
        (self.source)(At {
            lane,
            choice,
            lanes: self.lanes(size) as u8,
            block: lane - offset,
            offset,
            block_lanes,
        })
    }

    pub(super) fn accepts_sources(&self, mask_width: u8) -> bool {
        match self.precondition {
            Precondition::None => true,
            Precondition::HighHalfZero => false,
            Precondition::Mask => usize::from(mask_width) > self.element,
        }
    }

    /// The choice for each field that gives these elements from these operands.
    fn controls(&self, size: usize, wanted: &Pattern, operands: [Slot; 2]) -> Option<Vec<u8>> {
        let lanes = self.lanes(size);
        let gives = |lane: usize, choice: u8| {
            wanted.0[lane] == ANY || wanted.0[lane] == through(operands, self.source_of(size, lane, choice))
        };
        let choose = |field| {
            let mut choices = 0..(self.choices)(lanes as u8);
            choices.find(|&choice| (field..lanes).step_by(self.fields).all(|lane| gives(lane, choice)))
        };
        (0..self.fields.min(lanes)).map(choose).collect()
    }
}

/// Where an element of an instruction's operands is among the sources.
pub(super) fn through(operands: [Slot; 2], from: u8) -> u8 {
    if from >= ZERO {
        return from;
    }
    match operands[source(from)] {
        Slot::Source(source) => place(source, position(from)),
        Slot::Zero => ZERO,
        Slot::Result(_) => JUNK,
    }
}

/// The pairs of operands from which one instruction might make a pattern.
pub(super) fn operand_pairs(pattern: &Pattern) -> Vec<[Slot; 2]> {
    let [first, second] = [0, 1].map(Slot::Source);
    let only = match pattern.sources() {
        [true, true] => return vec![[first, second], [second, first]],
        [false, true] => second,
        [_, false] => first,
    };
    if pattern.has_zeros() {
        vec![[only; 2], [only, Slot::Zero], [Slot::Zero, only]]
    } else {
        vec![[only; 2]]
    }
}

/// The cheapest program of at most one instruction.
pub(super) fn single<E>(table: &Table<E>, request: Request) -> Option<Program> {
    let pattern = &request.pattern;
    let is_all = |slot| (0..).zip(pattern.0).all(|(to, from)| from == ANY || from == through([slot; 2], to));
    if let Some(slot) = [Slot::Source(0), Slot::Source(1), Slot::Zero].into_iter().find(|&slot| is_all(slot))
    {
        return Some(Program::just(slot));
    }
    let size = pattern.size();
    let widened: Vec<Pattern> = std::iter::successors(Some(*pattern), Pattern::widened).take(6).collect();
    let mut best: Option<Step> = None;
    // Under a write mask, whatever is zero or in place already needs no moving.
    let backgrounds = [None, Some(Slot::Zero), Some(Slot::Source(0)), Some(Slot::Source(1))];
    for background in backgrounds.into_iter().take(if table.has_write_masks { 4 } else { 1 }) {
        let moved = |pattern: &Pattern| {
            pattern.without(|to, from| background.is_some_and(|slot| from == through([slot; 2], to as u8)))
        };
        let levels: Vec<Pattern> = widened.iter().map(moved).collect();
        if background.is_some() && levels[0] == *pattern {
            continue;
        }
        let pairs = operand_pairs(&levels[0]);
        let (sources, crosses) =
            (levels[0].sources().iter().filter(|&&used| used).count(), !levels[0].stays_within(BLOCK));
        let can_reach = |native: &Native<E>| native.sources >= sources && (native.crosses_blocks || !crosses);
        for (row, native) in table.rows(size).filter(|(_, native)| can_reach(native)) {
            let Some(wanted) = levels.get(native.element.ilog2() as usize) else { continue };
            let mut cost = native.cost(size);
            cost.throughput += background.map_or(0.0, |_| MASK_COST);
            let is_better = best.as_ref().is_none_or(|best| cost.throughput < best.cost.throughput);
            if !is_better
                || !native.accepts_sources(request.mask_width)
                || background.is_some() && !native.takes_mask
            {
                continue;
            }
            let pairs = if native.sources == 1 { &pairs[..1] } else { &pairs };
            let found =
                pairs.iter().find_map(|&operands| Some((operands, native.controls(size, wanted, operands)?)));
            if let Some((operands, controls)) = found {
                cost.throughput += if operands.contains(&Slot::Zero) { ZERO_COST } else { 0.0 };
                if best.as_ref().is_some_and(|best| best.cost.throughput <= cost.throughput) {
                    continue;
                }
                let written = wanted.0.iter().rev().fold(0, |bits, &from| bits << 1 | u64::from(from != ANY));
                let mask = background.map(|background| (written, background));
                best = Some(Step { action: Action::Shuffle { row, controls }, size, operands, mask, cost });
            }
        }
    }
    best.map(Program::from)
}
