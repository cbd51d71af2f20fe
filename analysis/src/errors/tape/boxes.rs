//! Tightens a bound by splitting the inputs' ranges, always in the box that is worst so far.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::{Cone, Id, Kind, Summary, Tape};
use crate::errors::Hazard;
use crate::errors::bounds::{Bounds, dot_up, quotient_up};
use crate::errors::state::{Mixed, State};
use crate::errors::tape::Fault;

/// The search ends once the bound is this close to what one point gives.
const TOLERANCE: f64 = 4e-3;

/// With more inputs than this, splitting a few of them changes little.
const MOST_INPUTS: usize = 24;

/// How many inputs are tried for each split.
const LOOKAHEAD: usize = 6;

/// What to find the greatest value of.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// The error, less this many times the size of the exact value. The search may end once it is below `enough`.
    Excess {
        relative: f64,
        enough: f64,
    },
    Relative,
    /// The exact value times this sign.
    End(f64),
}

impl Goal {
    const ERROR: Goal = Goal::Excess { relative: 0.0, enough: 0.0 };

    pub fn of(self, state: &State) -> f64 {
        match self {
            _ if state.is_dead() => f64::NEG_INFINITY,
            Goal::Excess { relative, .. } => {
                let Mixed { relative: own, floor } = state.mixed;
                let (allowed, beyond) =
                    (Bounds::point(relative), Bounds::point(own) - Bounds::point(relative));
                let by_size = dot_up([(floor, 1.0), (beyond.high.max(0.0), state.exact.most())]);
                (Bounds::point(state.error) - allowed * state.exact.abs()).high.min(by_size)
            }
            Goal::Relative => state.relative_error().min(quotient_up(state.error, state.exact.least())),
            Goal::End(sign) => (Bounds::point(sign) * state.exact).high,
        }
    }
}

struct Candidate {
    value: f64,
    depth: usize,
    parts: Vec<Bounds>,
}

impl Cone {
    /// A bound on a goal, and the box that has it. It stops after about `budget` evaluations of a node.
    pub fn search(&mut self, whole: &[Bounds], goal: Goal, budget: usize) -> (f64, Vec<Bounds>) {
        let limit = self.work + budget;
        let enough = if let Goal::Excess { enough, .. } = goal { enough } else { f64::NEG_INFINITY };
        let mut heap = BinaryHeap::from([Candidate {
            value: self.measure(whole, goal),
            depth: 0,
            parts: whole.to_vec(),
        }]);
        let (mut reached, scale) = (f64::NEG_INFINITY, self.scale(goal));
        loop {
            let worst = heap.pop().expect("a box is replaced by its halves");
            if self.work >= limit || whole.len() > MOST_INPUTS || worst.value <= enough {
                return (worst.value, worst.parts);
            }
            reached = reached.max(self.sample(&worst, goal));
            let is_close = reached == f64::INFINITY
                || worst.value - reached <= TOLERANCE * reached.abs().max(scale) && reached.is_finite();
            let is_hopeless = reached > enough && enough > 0.0;
            match (!is_close && !is_hopeless).then(|| self.halves(&worst, whole, goal)).flatten() {
                Some(halves) => heap.extend(halves),
                None => return (worst.value, worst.parts),
            }
        }
    }

    /// The goal at one point of a box: by turns its middle and the corner that is furthest from 0.
    fn sample(&mut self, Candidate { parts, depth, .. }: &Candidate, goal: Goal) -> f64 {
        let far = |part: &Bounds| {
            if part.high >= -part.low { part.high } else { part.low }.clamp(-f64::MAX, f64::MAX)
        };
        let point = match depth % 2 {
            0 => self.point(parts, parts.iter().map(far)),
            _ => self.point(parts, self.middles(parts)),
        };
        self.measure(&point, goal)
    }

    /// For the end of a range, the size beside which a difference does not matter.
    fn scale(&self, goal: Goal) -> f64 {
        let size = self.locals[self.nodes.len() - 1].state.exact.most();
        if matches!(goal, Goal::End(_)) && size.is_finite() { size * TOLERANCE } else { 0.0 }
    }

    fn measure(&mut self, parts: &[Bounds], goal: Goal) -> f64 {
        goal.of(&if matches!(goal, Goal::End(_)) { self.forward(parts) } else { self.evaluate(parts) })
    }

    fn middles(&self, parts: &[Bounds]) -> impl Iterator<Item = f64> {
        self.inputs.iter().zip(parts).map(|(&input, &part)| {
            let middle = cut(part);
            if self.nodes[input].scalar.is_real() { middle } else { middle.floor() }
        })
    }

    /// Of the inputs that have been split least, splits the one that lowers the bound most.
    fn halves(&mut self, worst: &Candidate, whole: &[Bounds], goal: Goal) -> Option<[Candidate; 2]> {
        let cuts: Vec<f64> = self.middles(&worst.parts).collect();
        let share = |input: usize| (worst.parts[input].width() / whole[input].width()).min(1.0);
        let mut inputs: Vec<usize> =
            (0..whole.len()).filter(|&input| cuts[input] < worst.parts[input].high).collect();
        inputs.retain(|&input| {
            cuts[input] > worst.parts[input].low || !self.nodes[self.inputs[input]].scalar.is_real()
        });
        inputs.sort_by(|&a, &b| share(b).total_cmp(&share(a)));
        // An input that does nothing for the bound by itself may do so with the next cut.
        let is_turn =
            worst.depth % 4 == 3 && self.inputs.iter().all(|&input| self.nodes[input].operands.is_empty());
        inputs.truncate(if is_turn { 1 } else { LOOKAHEAD });
        let split = |input: usize| {
            let step = f64::from(!self.nodes[self.inputs[input]].scalar.is_real());
            let Bounds { low, high } = worst.parts[input];
            [
                Bounds::new(low, cuts[input]),
                Bounds::new((Bounds::point(cuts[input]) + Bounds::point(step)).low, high),
            ]
            .map(|half| {
                let mut parts = worst.parts.clone();
                parts[input] = half;
                Candidate {
                    value: self.measure(&parts, goal).min(worst.value),
                    depth: worst.depth + 1,
                    parts,
                }
            })
        };
        let rank = |[a, b]: &[Candidate; 2]| {
            let finite = |half: &Candidate| half.value.clamp(-f64::MAX / 2.0, f64::MAX / 2.0);
            finite(a) + finite(b)
        };
        inputs.into_iter().map(split).min_by(|a, b| rank(a).total_cmp(&rank(b)))
    }
}

/// Where to split a range: in the middle, or in that of its binades if they are many.
fn cut(range: Bounds) -> f64 {
    let (least, most) = (range.least(), range.most().min(f64::MAX));
    if least > 0.0 && most > 1024.0 * least {
        (least.sqrt() * most.sqrt()).copysign(range.high)
    } else {
        range.middle()
    }
}

impl Tape {
    /// All that some effort can tell of the values of some nodes.
    pub fn summarise(&mut self, nodes: &[Id], budget: usize) -> Summary {
        let mut nodes = nodes.to_vec();
        nodes.sort_by(|&a, &b| self.state(b).error.total_cmp(&self.state(a).error).then(a.cmp(&b)));
        nodes.dedup();
        let (mut all, limit) = (Summary::of(State::DEAD), self.work + 8 * budget);
        for (position, &id) in nodes.iter().enumerate() {
            let (state, known) = (*self.state(id), &all.state);
            let adds_nothing =
                state.error <= known.error && state.exact.is_within(known.exact) && known.exact.contains(0.0);
            let summary = if position > 0 && (adds_nothing || self.work > limit) {
                Summary { unknowns: self[id].unknowns, ..Summary::of(state) }
            } else {
                self.summarise_one(id, budget / nodes.len())
            };
            all = all.join(summary);
        }
        all
    }

    fn summarise_one(&mut self, id: Id, budget: usize) -> Summary {
        let mut cone = Cone::of(self, id);
        let (whole, unknowns) = (cone.whole(), self[id].unknowns);
        let mut state = cone.evaluate(&whole);
        if unknowns == 0 && cone.nodes.len() > 1 && budget > 8 * cone.nodes.len() && !state.is_dead() {
            let (error, worst) = cone.search(&whole, Goal::ERROR, budget);
            let [below, above] = [-1.0, 1.0].map(|sign| cone.search(&whole, Goal::End(sign), budget / 16).0);
            (state.exact, state.error) = (Bounds::new(-below, above), error.max(0.0));
            if state.is_bounded() && state.is_wild {
                state = State { is_wild: false, computed: state.exact.widened(error), ..state }
                    .with_error(state.error);
            }
            if state.is_bounded() && !state.is_dead() && state.exact.least() > 0.0 {
                let relative = cone.search(&whole, Goal::Relative, budget / 8).0;
                state.mixed = if relative < 1.0 {
                    Mixed { relative: relative.max(0.0), floor: 0.0 }
                } else {
                    state.mixed
                };
            }
            cone.evaluate(&worst);
        }
        self.work += cone.work;
        let leaves = cone
            .nodes
            .iter()
            .filter_map(|node| if let Kind::Leaf(summary) = &node.kind { Some(summary) } else { None });
        let mut unranged: Vec<usize> = leaves.flat_map(|summary| summary.unranged.iter().copied()).collect();
        unranged.sort_unstable();
        unranged.dedup();
        let lost = || Fault { span: self[id].span, hazard: Hazard::Flip };
        let fault = (!state.is_bounded()).then(|| cone.fault().unwrap_or_else(lost));
        Summary { state: state.tightened(), shares: cone.shares(), fault, unranged, unknowns }
    }
}

impl Ord for Candidate {
    /// Among equals the smallest comes first, which soon finds a point with no bound if there is one.
    fn cmp(&self, other: &Candidate) -> Ordering {
        self.value.total_cmp(&other.value).then(self.depth.cmp(&other.depth))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Candidate) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Candidate {
    fn eq(&self, other: &Candidate) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Candidate {}
