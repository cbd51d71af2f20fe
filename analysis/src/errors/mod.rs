//! Proven bounds on the round-off error of a kernel's outputs, against its source read in real numbers.
//!
//! `walk` runs the front end's IR on ranges, and leaves a [`tape`] of straight-line code whose leaves sum up the
//! loops and the memory. Bounds come from a forward and a backward pass over that, on ever smaller boxes of inputs.
//! What the passes have done to the code enters as [`Liberties`], and the bound holds for every use of them.

mod bounds;
mod functions;
mod hazards;
mod linear;
mod report;
mod state;
mod system;
mod tape;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use nc_dialects::{Diagnostic, Op, Span, Value};

pub use hazards::Hazard;
pub use report::analyse;

/// The kinds of rewrite that have changed values anywhere in a kernel. Each counts where an op's model allows it.
#[derive(Clone, Debug)]
pub struct Liberties {
    pub fuses: bool,
    /// The products that are known to be left unrounded.
    pub fused: BTreeSet<Span>,
    /// Terms of sums, or factors of products, are in another order.
    pub reorders: bool,
    /// Other identities of real numbers have been used.
    pub factors: bool,
    pub loosens_quotients: bool,
    /// A linear recurrence takes many iterations in one step. That has no bound.
    pub solves: bool,
    /// For tuning: the errors to suppose of the ops at some spans, in place of their own. A `pin` may have one too.
    pub noise: BTreeMap<Span, Noise>,
}

/// An error of `absolute + relative * |result|`.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    pub absolute: f64,
    pub relative: f64,
}

impl Liberties {
    /// Whether a bound that allows for these holds for the others too.
    pub fn cover(&self, others: &Liberties) -> bool {
        let kinds =
            |all: &Liberties| [all.fuses, all.reorders, all.factors, all.loosens_quotients, all.solves];
        kinds(self).into_iter().zip(kinds(others)).all(|(own, other)| own || !other)
            && self.fused.is_subset(&others.fused)
    }

    pub const NONE: Liberties = Liberties {
        fuses: false,
        fused: BTreeSet::new(),
        reorders: false,
        factors: false,
        loosens_quotients: false,
        solves: false,
        noise: BTreeMap::new(),
    };
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub outputs: Vec<Output>,
    pub warnings: Vec<Warning>,
    /// The ranges of variables and fields, which are taken as given like those of the inputs.
    pub assumptions: BTreeSet<Span>,
    /// For each op on floats, the range of its exact result and a bound on its error, which may be infinite.
    pub lines: BTreeMap<Span, ([f64; 2], f64)>,
    /// The declared range of each parameter that has one, by its position. That of a struct spans its fields.
    pub inputs: BTreeMap<usize, [f64; 2]>,
    /// What the code computes for each real value, were nothing to saturate: where it is defined, and at each op that
    /// uses it, after the checks and branches on the way there. Code that never runs has no entry.
    pub values: BTreeMap<(Value, Option<Op>), [f64; 2]>,
}

/// What holds for every number that a kernel writes to one parameter, if its inputs are finite and it returns 0.
#[derive(Clone, Debug)]
pub struct Output {
    pub parameter: usize,
    pub name: String,
    /// It holds both the exact values and the computed ones.
    pub range: [f64; 2],
    pub absolute: Option<f64>,
    pub relative: Option<f64>,
    /// The parts of the absolute bound that come from each op, largest first.
    pub shares: Vec<(Span, f64)>,
    /// Why there is no bound.
    pub obstacle: Option<Diagnostic>,
    /// Whether its `within` is proved, if it has one.
    pub is_within: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Warning {
    pub span: Span,
    pub hazard: Hazard,
}
