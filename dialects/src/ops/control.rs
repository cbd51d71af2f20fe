//! Structured control flow, the statuses that end a kernel, and the order of `sum`.

use std::fmt;

use crate::{Arith, Definition, Function, Kind, Op, Scalar, Value, Watch};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Control {
    /// `(start, end, step, initial…) -> final…`, with one region `(index, carried…) -> next…`.
    ///
    /// The index is an `i64` that runs from `start` while below `end`, and `step` is positive. In the
    /// vector dialect the step is a constant, and adding it to an index never overflows.
    For(For),
    /// `(start, end, size)`, with one region `(first, past) -> ()`, which runs for each chunk of `size` indices.
    ///
    /// The last chunk may be shorter, but none is empty. They may run at the same time, so no two write the same
    /// bytes, and none rests on what another writes. If any fail, it fails as the lowest of them did.
    Parallel(Ownership),
    /// `(initial…) -> final…`, with two regions. The test `(carried…) -> (go_on, carried…)` hands its
    /// values to the body `(carried…) -> carried…` if `go_on` is true, and to the results if not.
    While,
    /// `(condition) -> results…`, with the regions for true and for false, each `() -> results…`.
    If,
    /// `(counts…) -> totals…`, with one region `(indices…) -> terms…` that writes no memory.
    ///
    /// The floating-point `sum` (`Add`) or `prod` (`Mul`) of each term over all indices from 0 to below
    /// the counts, in row-major order. Term `k` joins partial result `k` mod [`partial_sums`], and those
    /// that have a term meet in [`combine_by_halving`]. No terms at all give +0 or 1.
    Reduce(Arith),
    /// `(condition)`. If it is false, the innermost `Attempt`, or else the kernel, ends with this status.
    Check(Status),
    /// `(condition)`: the source says that it is true, with an `in` range. If it is false, the kernel may go
    /// on or may end with `NC_ERR_RANGE`. The interpreter goes on, and notes it in the outcome.
    Declare(Reliance),
    /// `() -> i32`, with one region `() -> i32`. Gives the status of the check that failed inside it, or
    /// else what the region yields, so that the ops after it can clean up either way.
    Attempt,
    /// `() -> i64`. Saves the floating-point environment in its result, and then rounds to nearest.
    Shield(Shield),
    /// `(saved)`. Puts back the modes and the flags that a `Shield` in the same region saved. The ops between
    /// the two stay there only if their operands and results pass through [`Arith::Pin`].
    /// The support code for threads also hands it what other threads have saved.
    Unshield,
    /// `() -> i64`, which is zero unless some flag other than the one for an inexact result is raised.
    Raised,
    /// `(active, result, error, counters…, operands…)`: hands one operation of the source to the floating-point checks,
    /// in each active lane. It runs exactly as often as that does, but in any order. See [`WatchParts`](crate::WatchParts).
    Watch(Watch),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shield {
    /// Whether subnormals are flushed stays as it is.
    Nearest,
    /// They are not flushed.
    Unflushed,
    /// Rounding stays as it is. The flags are cleared, and subnormal results are flushed so that they raise one.
    Alert,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct For {
    /// The region yields one more `bool`, last. If that is true, this iteration was the final one.
    pub exits_early: bool,
    pub demand: Demand,
    /// It is a `parallel for`, and has not become a `Parallel` yet. No pass may add a dependence to it.
    pub threads: Option<Ownership>,
}

/// What an iteration on a thread has to itself, and so may write back unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ownership {
    /// Only the elements that it does store to.
    Elements,
    /// Those that it would store to, were all its conditions true.
    Slices,
    /// All that lies between those too.
    Rows,
}

/// On what terms code may rest on a declared range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reliance {
    /// Only once it has been made a check.
    Checked,
    /// As it is, but for a memory access. If it is false, the kernel's results are unspecified.
    Assumed,
}

/// Whether it is an error for a loop to stay scalar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Demand {
    /// Only if a loop around it says so.
    #[default]
    Inherited,
    /// It is, for this loop if it is innermost, and otherwise for each innermost loop in it.
    MustVectorise,
    /// It is not: this is the spare version of a loop, for the calls that the main one cannot take.
    Waived,
    /// The schedule of its nest has picked this loop for the lanes, in so many vectors, whatever it holds.
    /// No dependence stands in the way.
    Lanes(u8),
    /// As `Inherited`. Its body holds several iterations of a loop around it, which hide each other's latency.
    Jammed,
    /// As `Inherited`. Where it starts depends on an address, so it must round as the code for its ends does.
    Aligned,
    /// As `Inherited`. What it reads is known to be too large for the nearer caches.
    Streamed,
}

/// What a kernel returns to its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Status(pub i32);

macro_rules! statuses {
    ($($code:literal $name:ident $symbol:literal $meaning:literal;)*) => {
        impl Status {
            $(#[doc = $meaning] pub const $name: Status = Status($code);)*

            /// Each status that has a name in C, with that name and its meaning.
            pub const NAMED: &[(Status, &str, &str)] = &[$((Status::$name, $symbol, $meaning),)*];
        }
    };
}

statuses! {
    0 OK "NC_OK" "success";
    1 ARGUMENT "NC_ERR_ARGUMENT" "a negative or overflowing size or extent, a null pointer, a false `where`, or a step below 1";
    2 BOUNDS "NC_ERR_BOUNDS" "an index out of bounds, or unequal shapes";
    3 OVERLAP "NC_ERR_OVERLAP" "an array that the kernel writes overlaps another array";
    4 DIV_ZERO "NC_ERR_DIV_ZERO" "integer division by zero";
    5 RANGE "NC_ERR_RANGE" "a value outside its `in` range";
    6 ALLOC "NC_ERR_ALLOC" "no memory for scratch";
    7 CPU "NC_ERR_CPU" "this processor lacks the target's instructions";
}

impl Status {
    /// The status that displays as `name`.
    pub fn from_name(name: &str) -> Option<Status> {
        let named = Status::NAMED.iter().find(|(_, symbol, _)| *symbol == name);
        named.map(|(status, ..)| *status).or_else(|| name.parse().ok().map(Status))
    }
}

impl Status {
    /// What `fail` adds to its code.
    pub const FAIL_BASE: i32 = 256;
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match Status::NAMED.iter().find(|(status, ..)| status == self) {
            Some((_, symbol, _)) => out.write_str(symbol),
            None => self.0.fmt(out),
        }
    }
}

/// How many partial results `sum` and `prod` keep for a floating-point type.
/// Users store results, so these figures can never change.
pub fn partial_sums(scalar: Scalar) -> usize {
    128 / scalar.bytes() as usize
}

/// Combines partial results as `sum` does: pad their number to a power of two, join each of the first
/// half with its match in the second, if it has one, and repeat. `None` if there are none.
pub fn combine_by_halving<T: Clone>(mut partials: Vec<T>, mut combine: impl FnMut(T, T) -> T) -> Option<T> {
    while partials.len() > 1 {
        let upper = partials.split_off(partials.len().next_power_of_two() / 2);
        for (lower, upper) in partials.iter_mut().zip(upper) {
            *lower = combine(lower.clone(), upper);
        }
    }
    partials.pop()
}

impl Function {
    /// If an op states the range of an array parameter: its position, and the load of which it does.
    pub fn range_stated_by(&self, op: Op) -> Option<(usize, Op)> {
        let data = Some(&self[op]).filter(|data| matches!(data.kind, Kind::Control(Control::Declare(_))))?;
        let (&position, _) = self.signature.ranges.iter().find(|&(_, &span)| span == data.span)?;
        let mut pending = vec![data.operands[0]];
        while let Some(value) = pending.pop() {
            let Definition::Result(op, _) = self.definition(value) else { continue };
            match self.indexed_access(op) {
                Some((view, _)) if self.view(view).address == self[self.body].parameters[position] => {
                    return Some((position, op));
                }
                None if matches!(self[op].kind, Kind::Arith(_)) => pending.extend(&self[op].operands),
                _ => {}
            }
        }
        None
    }

    /// An op with regions hands one value along for each of its results. These lists of its operands,
    /// parameters and yields each have one entry for every result.
    pub fn handed_along(&self, op: Op) -> Vec<&[Value]> {
        let data = &self[op];
        let Kind::Control(control) = data.kind else { return Vec::new() };
        let region = |position: usize| &self[data.regions[position]];
        let count = data.results.len();
        match control {
            Control::For(_) => {
                vec![&data.operands[3..], &region(0).parameters[1..], &region(0).yields[..count]]
            }
            Control::While => {
                let (test, body) = (region(0), region(1));
                vec![&data.operands, &test.parameters, &test.yields[1..], &body.parameters, &body.yields]
            }
            Control::If => vec![&region(0).yields, &region(1).yields],
            Control::Reduce(_) | Control::Attempt => vec![&region(0).yields],
            Control::Parallel(_)
            | Control::Check(_)
            | Control::Declare(_)
            | Control::Shield(_)
            | Control::Unshield
            | Control::Raised
            | Control::Watch(_) => Vec::new(),
        }
    }
}
