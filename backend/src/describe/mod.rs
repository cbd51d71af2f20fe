//! What debuggers, profilers and unwinders need to know about a function's code, for any architecture.

mod files;
mod unwind;

use std::ops::Range;

use nc_dialects::machine::Instruction;
use nc_dialects::{Function, Op, Span};

pub use files::FileLines;
pub use unwind::FrameRule;
pub(crate) use unwind::FrameStep;

use crate::Symbol;
use crate::isa::Isa;

/// The symbol of an allocated function that fills `code` in its image.
///
/// `starts` gives every op, terminators included, with its offset in the image's code, in the order of the
/// code. `steps` says what an instruction does to the frame.
pub(crate) fn symbol<I: Isa>(
    function: &Function,
    code: Range<usize>,
    starts: &[(Op, usize)],
    steps: fn(&Instruction) -> Vec<FrameStep>,
) -> Symbol {
    let starts: Vec<(Op, usize)> = starts.iter().map(|&(op, start)| (op, start - code.start)).collect();
    Symbol {
        name: function.signature.name.clone(),
        offset: code.start,
        size: code.len(),
        span: function.span,
        lines: lines(function, &starts, code.len()),
        unwind: unwind::rules::<I>(function, &starts, steps),
    }
}

fn lines(function: &Function, starts: &[(Op, usize)], size: usize) -> Vec<(usize, Span)> {
    let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([size]);
    let mut lines: Vec<(usize, Span)> = (starts.iter().zip(ends))
        .filter(|&(&(op, start), end)| start < end && function[op].span != Span::default())
        .map(|(&(op, start), _)| (start, function[op].span))
        .collect();
    lines.dedup_by_key(|&mut (_, span)| span);
    lines
}
