//! What ranges cannot see: no term is above the maximum of them all, one of them is equal to it, and no term that
//! is not negative is above their sum. Normalised weights, as in a softmax, have bounds only because of that.

use std::rc::Rc;

use nc_dialects::{Arith, Value};
use rustc_hash::FxHashMap;

use super::Walker;
use super::regions::Place;
use crate::Poly;
use crate::errors::bounds::Bounds;
use crate::errors::functions;
use crate::errors::tape::{Id, Kind};

/// How many terms of a written-out sum or maximum, or ops of one term, are looked at.
const MOST_NODES: usize = 2048;

/// A place in terms of a loop's index: the step and the rest of each subscript.
type Pattern = (Value, Vec<(Poly, Poly)>);

/// How a value follows from the index of the innermost loop. Equal shapes give equal values at equal indices.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Shape {
    Fixed(Id),
    Read(Pattern),
    Op(Arith, Vec<usize>),
}

#[derive(Clone, PartialEq)]
enum Member {
    One(Id),
    /// The value of this shape in the current iteration.
    Current(usize),
    /// Its values at all indices in a range.
    All(usize, [Poly; 2]),
}

/// A value that is computed from the distance between some members of a maximum and that maximum.
#[derive(Clone)]
struct Peak {
    maximum: Id,
    members: Rc<[Member]>,
    /// Its range if one of those is the maximum.
    range: Bounds,
}

/// The elements that a loop has written, each from its own index.
#[derive(Clone)]
pub struct Generic {
    pattern: Pattern,
    template: Id,
}

#[derive(Default)]
pub struct Relations {
    numbers: FxHashMap<Shape, usize>,
    shapes: FxHashMap<Id, usize>,
    reads: FxHashMap<Id, Place>,
    /// What a loop's maximum, or its sum, is taken over.
    families: FxHashMap<(Id, Arith), Rc<[Member]>>,
    peaks: FxHashMap<Id, Peak>,
}

impl Relations {
    pub fn note_read(&mut self, id: Id, place: &Place) {
        self.reads.insert(id, place.clone());
    }

    /// A leaf that is what an earlier loop has computed as `template`, at the same index.
    pub fn note_copy(&mut self, id: Id, template: Option<Id>) {
        self.shapes.extend(template.and_then(|template| Some((id, *self.shapes.get(&template)?))));
        self.peaks.extend(template.and_then(|template| Some((id, self.peaks.get(&template)?.clone()))));
    }
}

impl Walker<'_> {
    fn current_range(&self) -> Option<[Poly; 2]> {
        Some(self.frames.last()?.index.as_ref()?.1.clone())
    }

    fn pattern(&self, place: &Place) -> Option<Pattern> {
        let frame = self.frames.last()?;
        let (index, nesting) = (frame.index.as_ref()?.0, self.facts.nesting());
        let axes =
            place.base.iter().zip(&place.offsets).map(|(base, &offset)| (base.clone() + offset).split(index));
        let axes: Vec<(Poly, Poly)> = axes.collect();
        let is_steady = |(step, rest): &(Poly, Poly)| {
            nesting.is_invariant(frame.op, step) && nesting.is_invariant(frame.op, rest)
        };
        axes.iter().all(is_steady).then_some((place.view, axes))
    }

    fn shape(&mut self, id: Id, budget: &mut usize) -> Option<usize> {
        let id = self.tape.origin(id);
        *budget = budget.checked_sub(1)?;
        let node = self.tape[id].clone();
        let shape = match node.kind {
            _ if id < self.frames.last()?.first_node => Shape::Fixed(id),
            Kind::Constant(..) => Shape::Fixed(id),
            Kind::Leaf(_) if let Some(&shape) = self.relations.shapes.get(&id) => return Some(shape),
            Kind::Leaf(_) => Shape::Read(self.pattern(self.relations.reads.get(&id)?)?),
            Kind::Op(op, _) => Shape::Op(
                op,
                node.operands.iter().map(|&operand| self.shape(operand, budget)).collect::<Option<_>>()?,
            ),
            _ => return None,
        };
        let next = self.relations.numbers.len();
        Some(*self.relations.numbers.entry(shape).or_insert(next))
    }

    fn own_shape(&mut self, id: Id) -> Option<usize> {
        self.shape(id, &mut 64)
    }

    /// For what the current loop writes at a place in every iteration.
    pub(super) fn generic(&mut self, place: &Place, value: Id) -> Option<Generic> {
        let (pattern, shape) = (self.pattern(place)?, self.own_shape(value)?);
        self.relations.shapes.insert(self.tape.origin(value), shape);
        pattern
            .1
            .iter()
            .any(|(step, _)| step.as_constant() == Some(1))
            .then(|| Generic { pattern, template: self.tape.origin(value) })
    }

    pub(super) fn same_element(&self, generic: &Generic, place: &Place) -> Option<Id> {
        (self.pattern(place)? == generic.pattern).then_some(generic.template)
    }

    /// What a sum or a maximum is taken over, if it is one. Every term of a sum is known not to be negative.
    fn members(&mut self, id: Id, op: Arith) -> Option<Rc<[Member]>> {
        let id = self.tape.origin(id);
        if let Some(members) = self.relations.families.get(&(id, op)) {
            return Some(members.clone());
        }
        let (mut members, mut pending) = (Vec::new(), vec![id]);
        while let Some(part) = pending.pop().map(|part| self.tape.origin(part)) {
            let (node, exact) = (&self.tape[part], self.tape.state(part).exact);
            match (self.relations.families.get(&(part, op)), &node.kind) {
                _ if members.len() + pending.len() > MOST_NODES || op == Arith::Add && exact.low < 0.0 => {
                    return None;
                }
                (Some(family), _) => members.extend(family.iter().cloned()),
                (_, Kind::Total(..)) if op == Arith::Add => pending.extend(&node.operands),
                (_, Kind::Op(own, _)) if *own == op => pending.extend(&node.operands[..2]),
                _ if exact.high == f64::NEG_INFINITY => {}
                _ => members.push(Member::One(part)),
            }
        }
        let members: Rc<[Member]> = Some(members).filter(|members| members[..] != [Member::One(id)])?.into();
        self.relations.families.insert((id, op), members.clone());
        Some(members)
    }

    /// How a value is among what a sum or a maximum is taken over.
    fn member(&mut self, id: Id, whole: Id, op: Arith) -> Option<Member> {
        let (members, one) = (self.members(whole, op)?, Member::One(self.tape.origin(id)));
        if members.contains(&one) {
            return Some(one);
        }
        let (range, shape) = (self.current_range()?, self.own_shape(id)?);
        members.contains(&Member::All(shape, range)).then_some(Member::Current(shape))
    }

    /// Notes that a loop which runs to its end has taken the maximum of `initial` and each `term`.
    pub(super) fn note_maximum(&mut self, result: Id, initial: Id, term: Id) {
        let (Some(mut range), Some(shape)) = (self.current_range(), self.own_shape(term)) else { return };
        let [first, each] =
            [initial, term].map(|id| self.pattern(self.relations.reads.get(&self.tape.origin(id))?));
        let before = range[0].clone() - 1;
        let is_before = first.zip(each).is_some_and(|(first, each)| {
            let is_same = |((_, own), (step, rest)): (&(Poly, Poly), &(Poly, Poly))| {
                step.times(&before).is_some_and(|moved| moved + rest == *own)
            };
            first.0 == each.0 && first.1.iter().zip(&each.1).all(is_same)
        });
        let mut members: Vec<Member> = Vec::new();
        if is_before {
            range[0] = before;
        } else if self.tape.state(initial).exact.high > f64::NEG_INFINITY {
            members.push(Member::One(self.tape.origin(initial)));
        }
        members.push(Member::All(shape, range));
        self.relations.families.insert((result, Arith::Max), members.into());
    }

    /// Notes that `all` is the sum of each `term` of a loop that runs to its end.
    pub(super) fn note_sum(&mut self, all: Id, term: Id) {
        let Some(range) = self.current_range().filter(|_| self.tape.state(term).exact.low >= 0.0) else {
            return;
        };
        if let Some(shape) = self.own_shape(term) {
            self.relations.families.insert((all, Arith::Add), [Member::All(shape, range.clone())].into());
        }
        if let Some(peak) = self.relations.peaks.get(&self.tape.origin(term)).cloned() {
            let whole = |member: &Member| {
                if let Member::Current(shape) = member {
                    Some(Member::All(*shape, range.clone()))
                } else {
                    None
                }
            };
            let members = peak.members.iter().filter_map(whole).collect();
            self.note_peak(all, Peak { members, range: Bounds::new(peak.range.low, f64::INFINITY), ..peak });
        }
    }

    fn note_peak(&mut self, id: Id, peak: Peak) {
        let all = self.members(peak.maximum, Arith::Max).filter(|all| !all.is_empty());
        if all.is_some_and(|all| {
            all.len() <= peak.members.len() && all.iter().all(|member| peak.members.contains(member))
        }) {
            self.tape.confine(id, peak.range);
        }
        self.relations.peaks.insert(id, peak);
    }

    /// Narrows a new node by what is known of its operands.
    pub(super) fn relate(&mut self, id: Id) {
        let operands = self.tape[id].operands.clone();
        let op = if let Kind::Op(op, _) = self.tape[id].kind { op } else { Arith::Add };
        match op {
            Arith::Sub if let Some(member) = self.member(operands[0], operands[1], Arith::Max) => {
                self.tape.confine(id, -Bounds::POSITIVE);
                let peak = Peak {
                    maximum: self.tape.origin(operands[1]),
                    members: [member].into(),
                    range: Bounds::ZERO,
                };
                self.relations.peaks.insert(id, peak);
                return;
            }
            Arith::Add | Arith::Sub => self.apply_constraints(id),
            Arith::Div if self.member(operands[0], operands[1], Arith::Add).is_some() => {
                self.tape.confine(id, Bounds::UNIT)
            }
            Arith::Mul => {
                for (term, scale) in [(operands[0], operands[1]), (operands[1], operands[0])] {
                    let Some(&[factor, sum, ..]) = self.tape.operands_of(self.tape.origin(scale), Arith::Div)
                    else {
                        continue;
                    };
                    if self.member(term, sum, Arith::Add).is_some() {
                        self.tape.confine(id, Bounds::UNIT * self.tape.state(factor).exact);
                    }
                }
            }
            _ => {}
        }
        if let Some(peak) = self.inherited_peak(op, &operands) {
            self.note_peak(id, peak);
        }
    }

    fn inherited_peak(&self, op: Arith, operands: &[Id]) -> Option<Peak> {
        let peak = |id: Id| self.relations.peaks.get(&self.tape.origin(id));
        let (position, first) =
            operands.iter().enumerate().find_map(|(position, &id)| Some((position, peak(id)?)))?;
        let exact =
            |position: usize| operands.get(position).map_or(Bounds::ZERO, |&id| self.tape.state(id).exact);
        let second = operands
            .get(1)
            .and_then(|&id| peak(id))
            .filter(|second| position == 0 && second.maximum == first.maximum);
        if let Some(second) =
            second.filter(|_| op == Arith::Add && exact(0).low >= 0.0 && exact(1).low >= 0.0)
        {
            let range = Bounds::new(first.range.low.min(second.range.low), f64::INFINITY);
            let members = Some([&first.members[..], &second.members[..]].concat())
                .filter(|all| all.len() <= MOST_NODES)?;
            return Some(Peak { members: members.into(), range, ..first.clone() });
        }
        let ranges = [0, 1, 2].map(|other| if other == position { first.range } else { exact(other) });
        Some(Peak { range: functions::range(op, ranges, false), ..first.clone() })
    }
}
