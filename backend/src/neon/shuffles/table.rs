//! The shuffles of NEON. Of equally cheap rows the earlier wins, so those that leave their sources alone
//! come first.

use nc_dialects::Cost;

use crate::shuffle::{At, BLOCK, Native, SECOND, ZERO};

pub(super) type Row = Native<Encoding>;

pub(super) struct Encoding {
    pub name: &'static str,
    pub control: Control,
}

/// How the choices reach the instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Control {
    None,
    /// The lane to repeat.
    Lane,
    /// A count of bytes.
    Bytes,
    /// A count of bits, by which to shift lanes of this many bytes.
    Shift(u32),
    /// A lane of the first source to overwrite, and the lane of the second that goes there.
    Insert,
    /// A constant that is all ones in the bytes that choose the last source.
    Mask,
    /// A constant of indices into the source. One that is too large gives zero.
    Lookup,
    /// A lookup in the first source, and then one in the second that leaves the other bytes alone. A table
    /// of two registers would be one instruction, but they would have to be neighbours.
    TwoLookups,
}

/// A Neoverse V core does four of most shuffles in a cycle, and two lookups or shifts.
pub(super) const SIMPLE: Cost = Cost { throughput: 0.25, latency: 2.0 };
pub(super) const SHIFT: Cost = Cost { throughput: 0.4, latency: 2.0 };
/// These take a register for a constant, or may need a copy of the source that they overwrite.
const ENCUMBERED: Cost = Cost { throughput: 0.3, latency: 2.0 };
const LOOKUP: Cost = Cost { throughput: 0.5, latency: 2.0 };
const TWO_LOOKUPS: Cost = Cost { throughput: 0.85, latency: 4.0 };

/// A shuffle of two sources with no choices.
const fn row(name: &'static str, element: usize, source: fn(At) -> u8) -> Row {
    Native::simple(element, BLOCK, source, [SIMPLE; 2], Encoding { name, control: Control::None })
}

const fn unary(row: Row) -> Row {
    Row { sources: 1, ..row }
}

const fn controlled(mut row: Row, control: Control, choices: fn(u8) -> u8, cost: Cost) -> Row {
    row.encoding.control = control;
    Row { choices, costs: [cost; 2], ..row }
}

/// Each byte has a choice of its own.
const fn by_byte(row: Row) -> Row {
    Row { fields: BLOCK, ..row }
}

/// The element at this position of the two sources laid end to end.
fn joined(at: At, position: u8) -> u8 {
    position / at.lanes * SECOND + position % at.lanes
}

const fn zip<const HALF: u8>(element: usize) -> Row {
    row(["zip1", "zip2"][HALF as usize], element, |at| at.lane % 2 * SECOND + (HALF * at.lanes + at.lane) / 2)
}

const fn unzip<const ODD: u8>(element: usize) -> Row {
    row(["uzp1", "uzp2"][ODD as usize], element, |at| joined(at, 2 * at.lane + ODD))
}

const fn transpose<const ODD: u8>(element: usize) -> Row {
    row(["trn1", "trn2"][ODD as usize], element, |at| at.lane % 2 * SECOND + at.lane / 2 * 2 + ODD)
}

/// Reverses each run of `RUN` elements.
const fn reverse<const RUN: u8>(name: &'static str, element: usize) -> Row {
    unary(row(name, element, |at| at.lane ^ (RUN - 1)))
}

const fn repeat(element: usize) -> Row {
    controlled(unary(row("dup", element, |at| at.choice)), Control::Lane, |lanes| lanes, SIMPLE)
}

const fn insert(element: usize) -> Row {
    let source =
        |at: At| if at.lane == at.choice % at.lanes { SECOND + at.choice / at.lanes } else { at.lane };
    controlled(row("ins", element, source), Control::Insert, |lanes| lanes * lanes, ENCUMBERED)
}

/// Shifts spans of `SPAN` bytes by one byte more than the choice.
const fn shift<const SPAN: u8>(name: &'static str, source: fn(At) -> u8) -> Row {
    controlled(unary(row(name, 1, source)), Control::Shift(SPAN as u32), |_| SPAN - 1, SHIFT)
}

const fn shift_up<const SPAN: u8>() -> Row {
    shift::<SPAN>("shl", |at| if at.lane % SPAN > at.choice { at.lane - at.choice - 1 } else { ZERO })
}

const fn shift_down<const SPAN: u8>() -> Row {
    shift::<SPAN>(
        "ushr",
        |at| if at.lane % SPAN + at.choice + 1 < SPAN { at.lane + at.choice + 1 } else { ZERO },
    )
}

fn byte_or_zero(at: At) -> u8 {
    if at.choice < at.lanes { at.choice } else { ZERO }
}

fn either_byte_or_zero(at: At) -> u8 {
    if at.choice < 2 * at.lanes { joined(at, at.choice) } else { ZERO }
}

/// The last row does any pattern.
#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    repeat(8), repeat(4), repeat(2), repeat(1),
    reverse::<2>("rev64", 4), reverse::<4>("rev64", 2), reverse::<8>("rev64", 1),
    reverse::<2>("rev32", 2), reverse::<4>("rev32", 1), reverse::<2>("rev16", 1),
    zip::<0>(8), zip::<0>(4), zip::<0>(2), zip::<0>(1),
    zip::<1>(8), zip::<1>(4), zip::<1>(2), zip::<1>(1),
    unzip::<0>(4), unzip::<0>(2), unzip::<0>(1),
    unzip::<1>(4), unzip::<1>(2), unzip::<1>(1),
    transpose::<0>(4), transpose::<0>(2), transpose::<0>(1),
    transpose::<1>(4), transpose::<1>(2), transpose::<1>(1),
    controlled(row("ext", 1, |at| joined(at, at.lane + at.choice)), Control::Bytes, |lanes| lanes, SIMPLE),
    by_byte(controlled(unary(row("and", 1, |at| if at.choice == 0 { ZERO } else { at.lane })), Control::Mask, |_| 2, ENCUMBERED)),
    insert(8), insert(4), insert(2),
    by_byte(controlled(row("bit", 1, |at| at.choice * SECOND + at.lane), Control::Mask, |_| 2, ENCUMBERED)),
    shift_up::<2>(), shift_up::<4>(), shift_up::<8>(),
    shift_down::<2>(), shift_down::<4>(), shift_down::<8>(),
    by_byte(controlled(unary(row("tbl", 1, byte_or_zero)), Control::Lookup, |lanes| lanes + 1, LOOKUP)),
    by_byte(controlled(row("tbl", 1, either_byte_or_zero), Control::TwoLookups, |lanes| 2 * lanes + 1, TWO_LOOKUPS)),
];
