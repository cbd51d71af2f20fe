//! The shuffles of x86. Of equally cheap rows the earlier wins, so those that leave their sources alone,
//! or can take one from memory, come first.

use nc_dialects::Cost;

use super::super::Features as F;
use crate::shuffle::Precondition::{HighHalfZero, Mask};
use crate::shuffle::{At, JUNK, Native, Precondition, SECOND, ZERO};

pub(super) type Row = Native<Encoding>;

pub(super) struct Encoding {
    /// For integers and for floats. A name without a `v` gains one on a target with AVX.
    pub names: [&'static str; 2],
    pub needs: F,

    pub control: Control,
    /// What the size of the register is divided by, for the result and for each source.
    pub shrink: [usize; 3],
}

/// How the choices reach the instruction.
#[derive(Clone, Copy)]
pub(super) enum Control {
    None,
    /// An immediate with this many bits for each field.
    Fields(u32),
    /// An immediate computed from the one choice.
    Immediate(fn(u8) -> u8),
    /// A constant vector at this position among the sources, each element computed from its choice.
    Vector(usize, fn(u8) -> u8),
    /// A mask register with a bit for each field.
    Mask,
}

const XMM: usize = 16;
const YMM: usize = 32;
const ZMM: usize = 64;

/// Each element has a field of its own.
const EACH: usize = 64;

/// Zen 5 does four shuffles a cycle inside blocks, and two across them. Blends run on more ports on Intel.
const BLEND: [Cost; 2] = [Cost { throughput: 0.2, latency: 1.0 }; 2];
const IN_BLOCK: [Cost; 2] = [Cost { throughput: 0.25, latency: 1.0 }; 2];
/// There are only seven registers for the masks, which loops also need.
const MASKED_BLEND: [Cost; 2] = [Cost { throughput: 0.31, latency: 1.0 }; 2];
const ACROSS: [Cost; 2] = [IN_BLOCK[0], Cost { throughput: 0.5, latency: 3.0 }];
/// Inserting and extracting blocks is a little cheaper on Zen, and all but free with a load or a store.
const WHOLE_BLOCK: [Cost; 2] = [Cost { throughput: 0.45, latency: 3.0 }; 2];
const NARROWING: [Cost; 2] = [Cost { throughput: 0.6, latency: 4.0 }; 2];

/// What a control in a register adds: it takes the register, or else a load.
const CONTROL_COST: f32 = 0.03;

/// A shuffle of two sources inside blocks, with no choices, for every size of register.
const fn row(names: [&'static str; 2], needs: F, element: usize, source: fn(At) -> u8) -> Row {
    Native::simple(
        element,
        XMM | YMM | ZMM,
        source,
        IN_BLOCK,
        Encoding { names, needs, control: Control::None, shrink: [1; 3] },
    )
}

impl Row {
    const fn unary(self) -> Row {
        Row { sources: 1, ..self }
    }

    const fn across(self, costs: [Cost; 2]) -> Row {
        Row { crosses_blocks: true, costs, ..self }
    }

    const fn sizes(self, sizes: usize) -> Row {
        Row { sizes, ..self }
    }

    const fn costs(self, costs: [Cost; 2]) -> Row {
        Row { costs, ..self }
    }

    const fn maskable(self) -> Row {
        Row { takes_mask: true, ..self }
    }

    const fn shrink(mut self, shrink: [usize; 3]) -> Row {
        self.encoding.shrink = shrink;
        self
    }

    const fn control(mut self, fields: usize, choices: fn(u8) -> u8, control: Control) -> Row {
        self.encoding.control = control;
        let row = Row { fields, choices, ..self };
        if matches!(control, Control::Vector(..) | Control::Mask) { row.dearer() } else { row }
    }

    const fn dearer(mut self) -> Row {
        self.costs[0].throughput += CONTROL_COST;
        self.costs[1].throughput += CONTROL_COST;
        self
    }

    /// Four fields of two bits.
    const fn four_of_four(self) -> Row {
        self.control(4, |_| 4, Control::Fields(2))
    }

    /// A bit for each element, which repeat after eight.
    const fn one_of_two(self) -> Row {
        self.control(8, |_| 2, Control::Fields(1))
    }
}

const fn unpack<const HIGH: u8>(names: [&'static str; 2], element: usize) -> Row {
    row(names, F::SSE2, element, |at| {
        at.lane % 2 * SECOND + at.block + HIGH * at.block_lanes / 2 + at.offset / 2
    })
    .maskable()
}

const fn pack(name: &'static str, needs: F, element: usize, precondition: Precondition) -> Row {
    let source = |at: At| 2 * at.offset / at.block_lanes * SECOND + at.block + 2 * at.offset % at.block_lanes;
    Row { precondition, ..row([name; 2], needs, element, source) }
}

/// Shifts spans of `SPAN` bytes by whole bytes. The count is in bits, except for a whole block.
const fn shift<const SPAN: u8>(name: &'static str, source: fn(At) -> u8) -> Row {
    let count = |bytes| if SPAN == 16 { bytes } else { 8 * bytes };
    row([name; 2], F::SSE2, 1, source).unary().control(1, |_| SPAN, Control::Immediate(count))
}

const fn shift_up<const SPAN: u8>(name: &'static str) -> Row {
    shift::<SPAN>(name, |at| if at.lane % SPAN >= at.choice { at.lane - at.choice } else { ZERO })
}

const fn shift_down<const SPAN: u8>(name: &'static str) -> Row {
    shift::<SPAN>(name, |at| if at.lane % SPAN + at.choice < SPAN { at.lane + at.choice } else { ZERO })
}

const fn rotate_down<const SPAN: u8>(name: &'static str) -> Row {
    let mut row = shift::<SPAN>(name, |at| at.lane / SPAN * SPAN + (at.lane + at.choice) % SPAN);
    row.encoding.needs = F::AVX512;
    row
}

const fn extend<const RATIO: u8>(name: &'static str, element: usize) -> Row {
    let source = |at: At| if at.lane.is_multiple_of(RATIO) { at.lane / RATIO } else { ZERO };
    row([name; 2], F::SSE4, element, source).unary().across(ACROSS).shrink([1, RATIO as usize, 1])
}

const fn narrow<const RATIO: u8>(name: &'static str, element: usize) -> Row {
    let source = |at: At| if at.lane < at.lanes / RATIO { at.lane * RATIO } else { JUNK };
    row([name; 2], F::AVX512, element, source).unary().sizes(YMM | ZMM).across(NARROWING).shrink([
        RATIO as usize,
        1,
        1,
    ])
}

const fn broadcast(names: [&'static str; 2], element: usize) -> Row {
    row(names, F::AVX2, element, |_| 0).unary().across(ACROSS).shrink([1, 4, 1]).maskable()
}

/// Of a register that is `PARTS` times as large as the element.
const fn insert<const PARTS: u8>(names: [&'static str; 2], needs: F, element: usize) -> Row {
    row(names, needs, element, |at| if at.lane == at.choice { SECOND } else { at.lane })
        .sizes(element * PARTS as usize)
        .across(WHOLE_BLOCK)
        .shrink([1, 1, PARTS as usize])
        .control(1, |_| PARTS, Control::Fields(2))
}

const fn extract<const PARTS: u8>(names: [&'static str; 2], needs: F, element: usize) -> Row {
    let source = |at: At| if at.lane == 0 { at.choice } else { JUNK };
    Row { source, ..insert::<PARTS>(names, needs, element) }.unary().shrink([PARTS as usize, 1, 1])
}

const fn masked_blend(names: [&'static str; 2], element: usize) -> Row {
    row(names, F::AVX512, element, blend).costs(MASKED_BLEND).control(EACH, |_| 2, Control::Mask)
}

/// Looks each element up in one register.
const fn lookup(names: [&'static str; 2], needs: F, element: usize) -> Row {
    let indices = Control::Vector(0, |index| index);
    row(names, needs, element, |at| at.choice)
        .unary()
        .across(ACROSS)
        .control(EACH, |lanes| lanes, indices)
        .maskable()
}

/// Looks each element up in two registers, and overwrites the first.
const fn lookup_in_two(names: [&'static str; 2], needs: F, element: usize) -> Row {
    let source = |at: At| if at.choice < at.lanes { at.choice } else { SECOND + at.choice - at.lanes };
    let indices = Control::Vector(1, |index| index);
    row(names, needs, element, source).across(ACROSS).control(EACH, |lanes| 2 * lanes, indices).dearer()
}

fn blend(at: At) -> u8 {
    at.choice * SECOND + at.lane
}

fn in_block(at: At) -> u8 {
    at.block + at.choice
}

fn in_half<const HALF: u8>(at: At) -> u8 {
    if at.offset / 4 == HALF { at.block + 4 * HALF + at.choice } else { at.lane }
}

/// Moves `length` elements down, with the second source below the first.
fn align(start: u8, offset: u8, length: u8) -> u8 {
    if offset < length { SECOND + start + offset } else { start + offset - length }
}

fn insert_single(at: At) -> u8 {
    if at.lane == at.choice % 4 { SECOND + at.choice / 4 } else { at.lane }
}

fn byte_or_zero(at: At) -> u8 {
    if at.choice < 16 { in_block(at) } else { ZERO }
}

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(["vpblendd", "vblendps"], F::AVX2, 4, blend).sizes(XMM | YMM).costs(BLEND).one_of_two(),
    row(["blendps"; 2], F::SSE4, 4, blend).sizes(XMM).costs(BLEND).one_of_two(),
    masked_blend(["vpblendmq", "vblendmpd"], 8),
    masked_blend(["vpblendmd", "vblendmps"], 4),
    masked_blend(["vpblendmw"; 2], 2),
    masked_blend(["vpblendmb"; 2], 1),
    row(["pand", "andps"], F::SSE2, 1, |at| if at.choice == 0 { ZERO } else { at.lane }).unary().costs(BLEND)
        .control(EACH, |_| 2, Control::Vector(1, u8::wrapping_neg)).dearer(),

    row(["movddup"; 2], F::SSE4, 8, |at| at.block).unary().maskable(),
    row(["movsldup"; 2], F::SSE4, 4, |at| at.lane & !1).unary().maskable(),
    row(["movshdup"; 2], F::SSE4, 4, |at| at.lane | 1).unary().maskable(),
    broadcast(["vpbroadcastq", "vbroadcastsd"], 8).sizes(YMM | ZMM),
    broadcast(["vpbroadcastd", "vbroadcastss"], 4),
    broadcast(["vpbroadcastw"; 2], 2),
    broadcast(["vpbroadcastb"; 2], 1),
    row(["vpshufd", "vpermilps"], F::AVX2, 4, in_block).unary().four_of_four().maskable(),
    row(["pshufd"; 2], F::SSE2, 4, in_block).unary().four_of_four(),
    row(["vpermilpd"; 2], F::AVX2, 8, in_block).unary().one_of_two().maskable(),
    row(["pshuflw"; 2], F::SSE2, 2, in_half::<0>).unary().four_of_four().maskable(),
    row(["pshufhw"; 2], F::SSE2, 2, in_half::<1>).unary().four_of_four().maskable(),
    extend::<2>("pmovzxdq", 4),
    extend::<2>("pmovzxwd", 2),
    extend::<4>("pmovzxwq", 2),
    extend::<2>("pmovzxbw", 1),
    extend::<4>("pmovzxbd", 1),
    extend::<8>("pmovzxbq", 1),
    shift_up::<2>("psllw"),
    shift_up::<4>("pslld"),
    shift_up::<8>("psllq"),
    shift_up::<16>("pslldq"),
    shift_down::<2>("psrlw"),
    shift_down::<4>("psrld"),
    shift_down::<8>("psrlq"),
    shift_down::<16>("psrldq"),
    rotate_down::<4>("vprord"),
    rotate_down::<8>("vprorq"),

    unpack::<0>(["punpcklqdq", "unpcklpd"], 8),
    unpack::<1>(["punpckhqdq", "unpckhpd"], 8),
    unpack::<0>(["punpckldq", "unpcklps"], 4),
    unpack::<1>(["punpckhdq", "unpckhps"], 4),
    unpack::<0>(["punpcklwd"; 2], 2),
    unpack::<1>(["punpckhwd"; 2], 2),
    unpack::<0>(["punpcklbw"; 2], 1),
    unpack::<1>(["punpckhbw"; 2], 1),
    row(["shufpd"; 2], F::SSE2, 8, |at| at.offset * SECOND + in_block(at)).one_of_two().maskable(),
    row(["shufps"; 2], F::SSE2, 4, |at| at.offset / 2 * SECOND + in_block(at)).four_of_four().maskable(),
    row(["movss"; 2], F::SSE2, 4, |at| if at.lane == 0 { SECOND } else { at.lane }).sizes(XMM),
    row(["pblendw"; 2], F::SSE4, 2, blend).sizes(XMM | YMM).one_of_two(),
    row(["insertps"; 2], F::SSE4, 4, insert_single).sizes(XMM).control(1, |_| 16, Control::Immediate(|choice| choice << 4)),
    row(["palignr"; 2], F::SSE4, 1, |at| align(at.block, at.offset + at.choice, 16)).control(1, |_| 16, Control::Fields(4)).maskable(),
    pack("packssdw", F::SSE2, 2, Mask),
    pack("packsswb", F::SSE2, 1, Mask),
    pack("packusdw", F::SSE4, 2, HighHalfZero),
    pack("packuswb", F::SSE2, 1, HighHalfZero),
    row(["pshufb"; 2], F::SSE4, 1, byte_or_zero).unary().maskable()
        .control(EACH, |_| 17, Control::Vector(1, |index| if index < 16 { index } else { 0x80 })),
    row(["vpblendvb"; 2], F::AVX2, 1, blend).sizes(XMM | YMM).control(EACH, |_| 2, Control::Vector(2, u8::wrapping_neg)).dearer(),

    extract::<2>(["vextracti128", "vextractf128"], F::AVX2, 16),
    extract::<2>(["vextracti64x4", "vextractf64x4"], F::AVX512, 32),
    extract::<4>(["vextracti32x4", "vextractf32x4"], F::AVX512, 16),
    insert::<2>(["vinserti128", "vinsertf128"], F::AVX2, 16),
    insert::<2>(["vinserti64x4", "vinsertf64x4"], F::AVX512, 32),
    insert::<4>(["vinserti32x4", "vinsertf32x4"], F::AVX512, 16),
    row(["vpermq", "vpermpd"], F::AVX2, 8, |at| at.lane / 4 * 4 + at.choice).unary().sizes(YMM | ZMM).across(ACROSS).four_of_four().maskable(),
    row(["vshufi64x2", "vshuff64x2"], F::AVX512, 16, |at| at.lane * SECOND + at.choice).sizes(YMM).across(ACROSS).one_of_two(),
    row(["vshufi64x2", "vshuff64x2"], F::AVX512, 16, |at| at.lane / 2 * SECOND + at.choice).sizes(ZMM).across(ACROSS).four_of_four(),
    row(["vperm2i128", "vperm2f128"], F::AVX2, 16, |at| at.choice / 2 * SECOND + at.choice % 2).sizes(YMM).across(ACROSS)
        .control(2, |_| 4, Control::Fields(4)),
    row(["valignd"; 2], F::AVX512, 4, |at| align(0, at.lane + at.choice, at.lanes)).across(ACROSS)
        .control(1, |lanes| lanes, Control::Fields(4)).maskable(),
    lookup(["vpermq", "vpermpd"], F::AVX512, 8).sizes(ZMM),
    lookup(["vpermd", "vpermps"], F::AVX2, 4).sizes(YMM | ZMM),
    lookup(["vpermw"; 2], F::AVX512, 2),
    lookup(["vpermb"; 2], F::VBMI, 1),
    lookup_in_two(["vpermt2q", "vpermt2pd"], F::AVX512, 8),
    lookup_in_two(["vpermt2d", "vpermt2ps"], F::AVX512, 4),
    lookup_in_two(["vpermt2w"; 2], F::AVX512, 2),
    lookup_in_two(["vpermt2b"; 2], F::VBMI, 1),
    narrow::<2>("vpmovwb", 1),
    narrow::<4>("vpmovdb", 1),
    narrow::<8>("vpmovqb", 1),
];
