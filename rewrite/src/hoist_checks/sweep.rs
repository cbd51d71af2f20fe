//! Turns a predicate on one iteration into a predicate on the whole loop.
//!
//! An affine comparison holds throughout if it holds at both ends, so long as neither side wraps between.

use nc_analysis::{Facts, Interval, Poly};
use nc_dialects::{Arith, Control, Kind, Op, Scalar, Value};

use super::predicate::{Comparison, Predicate};

/// A predicate that implies another in every iteration.
pub(super) struct Whole {
    pub predicate: Predicate,
    /// Whether the converse holds too.
    pub is_exact: bool,
}

impl Whole {
    fn exact(predicate: Predicate) -> Whole {
        Whole { predicate, is_exact: true }
    }

    fn all(parts: Vec<Whole>) -> Whole {
        let is_exact = parts.iter().all(|part| part.is_exact);
        Whole { predicate: Predicate::All(parts.into_iter().map(|part| part.predicate).collect()), is_exact }
    }

    fn unless(self, excuses: impl IntoIterator<Item = Predicate>) -> Whole {
        Whole { predicate: Predicate::any(excuses.into_iter().chain([self.predicate])), ..self }
    }
}

/// The values of one index. Its ends are exact, and fit an `i64`.
#[derive(Clone)]
struct Range {
    index: Value,
    start: Poly,
    end: Poly,
    is_dense: bool,
}

impl Range {
    fn emptiness(&self) -> Predicate {
        Predicate::compare(Arith::Le, Scalar::I64, self.end.clone(), self.start.clone())
    }

    fn steps(&self) -> Poly {
        &self.end - &self.start - 1
    }
}

pub(super) struct Sweep<'a> {
    facts: &'a Facts<'a>,
    looped: Op,
    /// The first op of the body. What is known there holds for every index in the ranges.
    inside: Op,
    ranges: Vec<Range>,
}

impl<'a> Sweep<'a> {
    /// `None` for a loop with an empty body.
    pub fn new(facts: &'a Facts<'a>, looped: Op) -> Option<Sweep<'a>> {
        let function = facts.function();
        let (data, exact) = (&function[looped], |value| facts.exact(value, looped));
        let body = &function[data.regions[0]];
        let ranges = if let Kind::Control(Control::For(_)) = data.kind {
            let (start, end) = (exact(data.operands[0]), exact(data.operands[1]));
            vec![Range {
                index: body.parameters[0],
                start,
                end,
                is_dense: function.integer(data.operands[2]) == Some(1),
            }]
        } else {
            let range =
                |(&index, &count)| Range { index, start: Poly::default(), end: exact(count), is_dense: true };
            body.parameters.iter().zip(&data.operands).map(range).collect()
        };
        Some(Sweep { facts, looped, inside: *body.ops.first()?, ranges })
    }

    pub fn is_invariant(&self, predicate: &Predicate) -> bool {
        !predicate.mentions(&|value| self.facts.nesting().defines(self.looped, value))
    }

    pub fn throughout(&self, predicate: &Predicate) -> Option<Whole> {
        let mut whole = Whole::exact(predicate.clone());
        for range in self.ranges.iter().rev() {
            let next = self.over(range, &whole.predicate)?;
            whole = Whole { is_exact: whole.is_exact && next.is_exact, ..next };
        }
        let may_be_empty = |range: &&Range| !self.facts.is_non_negative(&range.steps(), self.looped);
        Some(whole.unless(self.ranges.iter().filter(may_be_empty).map(Range::emptiness)))
    }

    /// Whether a value may change while only the index of `range` does.
    fn moves(&self, range: &Range, value: Value) -> bool {
        self.facts.nesting().defines(self.looped, value)
            && (value == range.index || self.ranges.iter().all(|other| other.index != value))
    }

    /// For a range that is not empty.
    fn over(&self, range: &Range, predicate: &Predicate) -> Option<Whole> {
        match predicate {
            _ if !predicate.mentions(&|value| self.moves(range, value)) => {
                Some(Whole::exact(predicate.clone()))
            }
            Predicate::Holds(_) | Predicate::Span { .. } => None,
            Predicate::Compare(comparison) => self.comparison(range, comparison),
            Predicate::All(members) => {
                members.iter().map(|member| self.over(range, member)).collect::<Option<_>>().map(Whole::all)
            }
            Predicate::Any(members) => self.guarded(range, members),
        }
    }

    /// A guard that moves narrows the range if it can, and is otherwise given up.
    fn guarded(&self, range: &Range, members: &[Predicate]) -> Option<Whole> {
        let (check, guards) = members.split_last()?;
        let (mut range, mut excuses, mut is_exact) = (range.clone(), Vec::new(), true);
        for guard in guards {
            if !guard.mentions(&|value| self.moves(&range, value)) {
                excuses.push(guard.clone());
            } else if let Some(narrower) = self.where_false(&range, guard) {
                range = narrower;
                excuses.push(range.emptiness());
            } else {
                is_exact = false;
            }
        }
        let whole = self.over(&range, check)?.unless(excuses);
        Some(Whole { is_exact: whole.is_exact && is_exact, ..whole })
    }

    /// The part of `range` in which a guard such as `i < 1` is false.
    fn where_false(&self, range: &Range, guard: &Predicate) -> Option<Range> {
        let Predicate::Compare(Comparison { op: op @ (Arith::Lt | Arith::Le), scalar, sides }) = guard else {
            return None;
        };
        let excess = &sides[0] - &sides[1] - i128::from(*op == Arith::Le);
        let (slope, rest) = self.affine(range, &excess)?;
        let (narrower, cut, end) = match slope.as_constant()? {
            1 => (Range { start: -rest.clone(), ..range.clone() }, -rest.clone() - &range.start, -rest),
            -1 => (Range { end: rest.clone() + 1, ..range.clone() }, &range.end - &rest - 1, rest + 1),
            _ => return None,
        };
        let is_sound = sides.iter().all(|side| self.fits(side, *scalar)) && self.fits(&end, Scalar::I64);
        (is_sound && self.facts.is_non_negative(&cut, self.inside)).then_some(narrower)
    }

    fn comparison(&self, range: &Range, comparison: &Comparison) -> Option<Whole> {
        let Comparison { op: op @ (Arith::Lt | Arith::Le), scalar, sides: [left, right] } = comparison else {
            return None;
        };
        let (stride, right_stride) = (self.affine(range, left)?.0, self.affine(range, right)?.0);
        let at = |index: &Poly| {
            let [left, right] = [left, right].map(|side| side.substitute(range.index, index));
            Some(Whole::exact(Predicate::compare(*op, *scalar, left?, right?)))
        };
        let mut parts = vec![at(&range.start)?, at(&(range.end.clone() - 1))?];
        let lower_half = Interval::new(0, i64::MAX.into());
        if *scalar == Scalar::U64
            && right_stride == Poly::default()
            && self.facts.is_within(right, lower_half, self.inside)
        {
            // No stride can leap the upper half of the type, so an index that wraps is out of bounds somewhere.
            let is_short = |span: Poly| {
                self.facts.is_within(&span, Interval::new((-i64::MAX).into(), i64::MAX.into()), self.inside)
            };
            if !stride.times(&range.steps()).is_some_and(is_short) {
                parts.push(Whole::exact(Predicate::Span {
                    stride,
                    steps: range.steps(),
                    limit: right.clone(),
                }));
            }
            return Some(Whole::all(parts));
        }
        for (side, stride) in [(left, stride), (right, right_stride)] {
            if stride != Poly::default() && !self.fits(side, *scalar) {
                // It is enough that the side stays in the half of its type that lies around small numbers.
                let bias = if scalar.is_signed() { 1 << 62 } else { 0 };
                let near =
                    Predicate::compare(Arith::Le, Scalar::U64, side.clone() + bias, Poly::constant(i64::MAX));
                parts.push(Whole { is_exact: false, ..self.over(range, &near)? });
            }
        }
        Some(Whole::all(parts))
    }

    /// `(slope, rest)` for which `poly` is `slope * index + rest` throughout the range.
    fn affine(&self, range: &Range, poly: &Poly) -> Option<(Poly, Poly)> {
        let (slope, rest) = poly.split(range.index);
        let moves = slope.symbols().chain(rest.symbols()).any(|symbol| self.moves(range, symbol));
        (range.is_dense && !moves).then_some((slope, rest))
    }

    fn fits(&self, poly: &Poly, scalar: Scalar) -> bool {
        self.facts.is_within(poly, Interval::of(scalar), self.inside)
    }
}
