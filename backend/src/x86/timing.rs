//! The timings of vector instructions, as a mean of Skylake and Zen.

use nc_dialects::machine::Instruction;

use crate::timing::{Pipe, Row, Timing};

/// The first row that has the start of a mnemonic, without any `v`, is its row.
const ROWS: &[Row] = &[
    (&["div", "sqrt"], Pipe::Divide, 12),
    (&["fm", "fnm", "mul", "pmul", "pmadd", "pdp", "psad", "rcp", "rsqrt", "scalef"], Pipe::Multiply, 4),
    (&["add", "sub", "cvt", "round", "rndscale", "getexp", "getmant", "cmp"], Pipe::Add, 3),
    (&["permil", "shufp", "pshuf", "unpck", "punpck", "palignr", "pack", "movs", "movd"], Pipe::Shuffle, 2),
    (&["perm", "shuf", "insert", "extract", "align", "pmov", "broadcast", "pbroadcast"], Pipe::Shuffle, 5),
];

pub(super) fn of(instruction: &Instruction) -> Option<Timing> {
    let name = instruction.mnemonic.as_str();
    Timing::look_up(ROWS, name.strip_prefix('v').unwrap_or(name), instruction)
}
