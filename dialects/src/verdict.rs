//! What the passes tell users about each loop.

use std::collections::BTreeSet;

use crate::{Arith, Function, Op, Span, Status};

/// What became of one loop. Array expressions and reductions are loops too.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Verdict {
    pub span: Span,
    /// This is the spare version of a loop, for the calls that the main one cannot take.
    pub is_spare: bool,
    pub fate: Fate,
    /// The `#[must_vectorize]` loop that this one has to answer for, if any.
    pub demanded_by: Option<Span>,
}

impl Verdict {
    pub fn new(span: Span, fate: Fate) -> Verdict {
        Verdict { span, is_spare: false, fate, demanded_by: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// Threads share it, in chunks of a multiple of this many iterations. Another verdict says how a chunk runs.
    Threaded {
        grain: u32,
    },
    /// It is a `parallel for` with too little work for threads, and has another verdict too.
    OneThread,
    /// It holds another loop, and runs one iteration at a time.
    Outer,
    /// This many copies of its body stand in its place.
    Unrolled(u64),
    /// It runs in tiles with the loop inside it, whose own verdict has the details.
    Tiled(Tiled),
    /// The schedule of its nest has changed it. Another verdict may say how it then runs.
    Rescheduled(Vec<Change>),
    /// Each lane of a loop around it runs it, under a mask unless all take equally long.
    InLanes {
        is_masked: bool,
    },
    /// Its body has joined that of the loop at this span.
    Fused(Span),
    /// This many of its iterations share their vectors, with all those of the loop inside it.
    Flattened(u32),
    Vectorised(Vectorised),
    /// Like ops of straight-line code share vectors: in each iteration of a loop, or outside any.
    Packed {
        lanes: u32,
        is_loop: bool,
    },
    Scalar(Obstacle),
    /// It never runs, or no result depends on it.
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// It has become this many loops.
    Distributed(u32),
    /// Its first and its last iterations run apart from the rest.
    Trimmed,
    /// It runs as several loops, one after another, in each of which its indices step evenly.
    Segmented,
    /// So many iterations run in each round, after which its indices repeat.
    Phased(u32),
    /// It has become one loop with that inside it.
    Collapsed,
    /// It has left the loops that update its elements, to run around them.
    Raised,
    /// To this depth of its nest.
    Moved(u32),
    /// This many iterations run together, and share the loops inside.
    Jammed(u32),
    /// Each of those is so many iterations of the inner loop behind the one before.
    Skewed(u32),
    /// It runs this many iterations at a time through the loops around it, and fills so many panels for them.
    Blocked { size: u32, panels: u32, if_large: bool },
}

/// How a nest of two loops runs in tiles.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tiled {
    /// The iterations of the outer loop and of the inner one in a whole tile.
    pub sides: [u32; 2],
    pub lanes_are_outer: bool,
    /// So many iterations of one loop are done for all of the other before the next begin.
    pub band: u32,
    pub band_is_outer: bool,
}

/// How a loop runs in lanes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Vectorised {
    /// The iterations in one vector.
    pub lanes: u32,
    /// The vectors in each round of the main loop.
    pub unroll: u32,
    pub tail: Leftovers,
    pub details: BTreeSet<(Span, Detail)>,
}

/// How the iterations that fill no whole vector are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leftovers {
    /// The length is a multiple of the lanes.
    None,
    Masked,
    /// A whole vector is moved back, to end where the loop does.
    Overlapped,
    Scalar,
}

/// Something in a vectorised loop that is more than contiguous accesses and arithmetic.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Each lane keeps a partial result for this variable, and they meet in `combine`.
    Reduction { variable: Option<String>, combine: Arith },
    /// Each lane has the running result of `combine` for this variable, or else its value of the iteration before.
    Scan { variable: Option<String>, combine: Option<Arith> },
    /// The lanes solve a linear recurrence for this variable.
    Recurrence { variable: Option<String> },
    /// The lanes that store put their elements side by side.
    Compressed { array: Option<String> },
    /// Whether the accesses of different iterations are far enough apart is tested before the loop.
    Gaps,
    /// The lanes look for the first or the last iteration that passes a test, or that has the `Min` or `Max` key.
    Search { extreme: Option<Arith>, is_last: bool },
    /// A `sum` or `prod` in its fixed order, with this many partial results.
    FixedOrder(u32),
    /// A contiguous access and permutes, for this many elements from lane to lane. Only parameters have names.
    Permuted { array: Option<String>, stride: i64 },
    /// Contiguous accesses across the lanes of a tile, and the shuffles that transpose it.
    Transposed { array: Option<String> },
    /// Each lane is loaded or stored apart, at even steps or at computed indices.
    Scattered { array: Option<String>, stores: bool, is_strided: bool },
    /// Each lane computes and checks its index as a scalar, and makes an access of its own.
    Apart { array: Option<String> },
    /// Each lane takes its own entry of a constant table.
    Table,
    /// One of the function's notes on its integers.
    Integers(&'static str),
    /// An `if` on which the lanes may disagree.
    Masked,
    /// A branch that is kept out of the main loop, as lanes seldom take it.
    Rare,
    /// A check that is neither proved nor hoisted.
    Check(Status),
    /// This access depends on an iteration that far back, so no more can run together.
    Dependence(u32),
}

/// Why a loop stays scalar.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Obstacle {
    pub span: Span,
    pub reason: String,
}

impl Obstacle {
    pub fn at(function: &Function, op: Op, reason: impl Into<String>) -> Obstacle {
        Obstacle { span: function[op].span, reason: reason.into() }
    }
}
