//! What the run-time floating-point checks look for, and the places in the source at which they look.

use crate::{Arith, Control, Function, Kind, OpData, Scalar, Span, Value};

macro_rules! events {
    ($($(#[$doc:meta])* $event:ident $name:literal,)*) => {
        /// A kind of thing that a check counts.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Event {
            $($(#[$doc])* $event,)*
        }

        impl Event {
            pub const ALL: &[Event] = &[$(Event::$event,)*];

            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }
        }
    };
}

events! {
    Nan "nan",
    PosInf "pos_inf",
    NegInf "neg_inf",
    DivZero "div_zero",
    Subnormal "subnormal",
    Underflow "underflow",
    Cancellation "cancellation",
    Equality "equality",
    LatentOverflow "latent_overflow",
    LatentUnderflow "latent_underflow",
    /// A comparison whose shadow comes out the other way.
    Flip "flip",
    /// A result that differs from its shadow.
    Error "error",
    /// Any result, for the histogram.
    Exponent "exponent",
}

/// A set of [`Event`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Events(pub u16);

impl Events {
    pub const NONE: Events = Events(0);
    pub const EXCEPTIONS: Events = Events((1 << Event::Underflow as u16) - 1);
    /// Those that `--fp-check` names.
    pub const KINDS: Events = Events((1 << Event::Flip as u16) - 1);
    pub const SHADOW: Events = Events::of(&[Event::Flip, Event::Error]);

    pub const fn of(events: &[Event]) -> Events {
        match events {
            [] => Events::NONE,
            [first, rest @ ..] => Events(1 << *first as u16 | Events::of(rest).0),
        }
    }

    pub fn has(self, event: Event) -> bool {
        self.0 >> event as u16 & 1 != 0
    }

    pub fn has_any(self, events: &[Event]) -> bool {
        self.0 & Events::of(events).0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Event> {
        Event::ALL.iter().copied().filter(move |&event| self.has(event))
    }

    pub fn filter(self, keeps: impl Fn(Event) -> bool) -> Events {
        self.iter().filter(|&event| keeps(event)).collect()
    }
}

impl FromIterator<Event> for Events {
    fn from_iter<I: IntoIterator<Item = Event>>(events: I) -> Events {
        Events(events.into_iter().fold(0, |bits, event| bits | 1 << event as u16))
    }
}

/// What the user has asked of a checked build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checks {
    pub events: Events,
    /// How many decimal digits a sum has to lose to be a cancellation, for each of [`Scalar::FLOATS`].
    pub lost_digits: [u8; 4],
    /// The first event raises `SIGTRAP`.
    pub traps: bool,
}

impl Default for Checks {
    fn default() -> Checks {
        Checks { events: Events::KINDS, lost_digits: [5, 10, 2, 2], traps: false }
    }
}

/// What the source does at a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Arith(Arith),
    /// One part of the result of an op whose operands are all the parts of complex numbers.
    Complex(Arith),
    /// A whole `sum` or `prod`.
    Total(Arith),
    /// It reads a value that may come from the caller.
    Read,
    /// An element of a `mut` array, as the caller has left it.
    Entry,
}

/// A loop around a site, or an axis of an array expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Counter {
    /// That of the loop's variable. It is `while` for the rounds of such a loop, and empty for an axis.
    pub name: String,
    pub descends: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub kernel: String,
    pub span: Span,
    /// The inlined calls that lead here, outermost first.
    pub calls: Vec<Span>,
    /// Outermost first.
    pub counters: Vec<Counter>,
    pub operation: Operation,
    pub operands: Vec<Scalar>,
    pub result: Scalar,
    /// No operand carries any round-off.
    pub is_exact: bool,
}

/// What the `Watch` ops of a function refer to.
#[derive(Clone, Debug, Default)]
pub struct Watching {
    pub checks: Checks,
    pub sites: Vec<Site>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Watch {
    pub site: u32,
    /// Those that may happen here.
    pub events: Events,
}

/// A `Watch` op, taken apart.
#[derive(Clone, Copy, Debug)]
pub struct WatchParts<'f> {
    pub watch: Watch,
    pub site: &'f Site,
    /// The lanes that count.
    pub active: Value,
    pub result: Value,
    /// An `f64`: the result's relative distance from its shadow.
    pub error: Value,
    pub counters: &'f [Value],
    pub operands: &'f [Value],
}

impl WatchParts<'_> {
    /// The operands of the op.
    pub fn values(&self) -> Vec<Value> {
        [&[self.active, self.result, self.error], self.counters, self.operands].concat()
    }
}

impl Function {
    /// The parts of an op, if it is a `Watch`.
    pub fn watch<'f>(&'f self, data: &'f OpData) -> Option<WatchParts<'f>> {
        let Kind::Control(Control::Watch(watch)) = data.kind else { return None };
        let site = self.watching.as_ref()?.sites.get(watch.site as usize)?;
        let (&[active, result, error], rest) = data.operands.split_first_chunk()?;
        let (counters, operands) = rest.split_at_checked(site.counters.len())?;
        Some(WatchParts { watch, site, active, result, error, counters, operands })
    }
}
