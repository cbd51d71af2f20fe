//! Joins the products in a sum into dot products, which take two or four narrow factors side by side.

use nc_analysis::Interval;
use nc_dialects::{Arith, Kind, Memory, Rewriter, Scalar, Target, Type, Value, Vector};

use super::super::has;
use super::super::terms::{Sums, Term, add_multiple};
use super::lanes::{Slot, Source, gather_extended, phase};
use super::rows::Factored;
use super::{Order, Spreader};

/// An op on lanes of `scalar`, each of which holds several factors of the types of `lanes`.
#[derive(Clone, Copy, PartialEq)]
pub struct Dot {
    op: Arith,
    pub scalar: Scalar,
    /// For a term's first factor, and for its second.
    lanes: [Scalar; 2],
}

/// The best come first.
#[rustfmt::skip]
const DOTS: [Dot; 6] = [
    Dot { op: Arith::DotBytes, scalar: Scalar::I32, lanes: [Scalar::U8, Scalar::I8] },
    Dot { op: Arith::DotBytes, scalar: Scalar::I32, lanes: [Scalar::I8, Scalar::U8] },
    Dot { op: Arith::DotPairs, scalar: Scalar::I32, lanes: [Scalar::I16, Scalar::I16] },
    Dot { op: Arith::DotPairs, scalar: Scalar::I32, lanes: [Scalar::U16, Scalar::I16] },
    Dot { op: Arith::DotBytes, scalar: Scalar::I16, lanes: [Scalar::U8, Scalar::I8] },
    Dot { op: Arith::DotBytes, scalar: Scalar::I16, lanes: [Scalar::I8, Scalar::U8] },
];

impl Dot {
    /// The best for a term of a sum of this type.
    pub fn suiting(sums: &Sums, target: &Target, term: &Term, scalar: Scalar) -> Option<Dot> {
        let suits = |dot: &Dot| {
            let weight_fits = || Interval::point(term.weight.into()).is_within(Interval::of(dot.lanes[1]));
            dot.scalar == scalar
                && (dot.bias() == 0 || term.second.is_none())
                && sums.suits(term.first, dot.lanes[0])
                && term.second.map_or_else(weight_fits, |second| sums.suits(second, dot.lanes[1]))
                && has(target, dot.op, scalar)
        };
        DOTS.into_iter().find(suits).filter(|_| !sums.is_uniform(term.first))
    }

    /// What is taken from each first factor to make it signed, and added back as a constant.
    fn bias(self) -> i64 {
        if self.lanes[0] == Scalar::U16 { 0x8000 } else { 0 }
    }

    /// How many products it adds up.
    pub fn slots(self) -> u32 {
        self.scalar.bytes() / self.lanes[0].bytes()
    }
}

/// What the terms of one dot product have in common.
#[derive(Clone, Copy, PartialEq)]
struct Key {
    dot: Dot,
    /// The types of the factors that differ between lanes.
    types: [Option<Scalar>; 2],
    /// What the result is multiplied by.
    weight: i64,
    /// The vector in which the first factors lie side by side already, and their place within each slot.
    home: Option<(Value, u32)>,
}

struct Group {
    key: Key,
    slots: Vec<Option<(Term, Vec<Source>)>>,
    /// Of the sum so far.
    range: Interval,
}

impl Spreader<'_> {
    /// The sum that `value` is the root of, if some of its terms suit a dot product.
    pub(super) fn sum(&mut self, rewriter: &mut Rewriter, value: Value) -> Option<Value> {
        let (Factored { own: sum, shared }, own) =
            (self.survey.sums.get(&value)?, rewriter.old.ty(value).scalar);
        let scalar = own.signed();
        let is_product = |term: &Term| term.second.is_some() || term.weight.unsigned_abs() > 1;
        let has_dot = sum
            .terms
            .iter()
            .any(|term| is_product(term) && Dot::suiting(self.sums, self.target, term, scalar).is_some());
        (has_dot || !shared.is_empty()).then_some(())?;
        // A term that is in the natural order joins the sum once that is too.
        let is_near = |term: &&Term| {
            let is_narrow = |value| rewriter.old.ty(value).scalar.bits() < scalar.bits();
            self.order == Order::Natural
                || is_narrow(term.first)
                || self.sums.is_uniform(term.value)
                || self.spread.contains_key(&term.value)
        };
        let (near, far): (Vec<Term>, Vec<Term>) = sum.terms.iter().partition(is_near);
        let near = self.share_out(near, scalar);
        let mut total = self.by_parts(rewriter, value, scalar.bytes(), |spreader, rewriter, lanes| {
            let zeros = rewriter.new.int(scalar.by(lanes.len() as u32), 0);
            let mut total = rewriter.new.arith_with(Arith::Add, zeros, sum.constant);
            let (added, taken): (Vec<_>, Vec<_>) = shared.iter().partition(|(_, factor)| *factor > 0);
            for (terms, factor) in added.into_iter().chain(taken) {
                let row = spreader.add_terms(rewriter, zeros, terms, lanes);
                total = add_multiple(&mut rewriter.new, total, row, *factor);
            }
            let part = spreader.add_terms(rewriter, total, &near, lanes);
            rewriter.new.cast(part, own)
        });
        for term in far {
            let addend = rewriter.new.cast(rewriter.get(term.value), own);
            total = add_multiple(&mut rewriter.new, total, addend, term.scale);
            self.spread.remove(&value);
        }
        Some(total)
    }

    /// A weight that is too large for a byte can be shared between the spare slots beside two others.
    fn share_out(&self, terms: Vec<Term>, scalar: Scalar) -> Vec<Term> {
        const ROOM: i64 = 128;
        let is_byte =
            |term: &Term| term.second.is_none() && term.weight > 0 && self.sums.suits(term.first, Scalar::U8);
        let mut sorted = terms.clone();
        sorted.sort_by_key(|term| term.weight);
        let &[first, second, heavy] = &sorted[..] else { return terms };
        let is_worthwhile =
            scalar == Scalar::I16 && heavy.weight >= ROOM && has(self.target, Arith::DotBytes, scalar);
        if !is_worthwhile
            || !terms.iter().all(is_byte)
            || first.weight + second.weight + heavy.weight > 2 * ROOM
        {
            return terms;
        }
        let share = |weight| Term::multiple(heavy.first, weight);
        vec![first, share(ROOM - first.weight), share(heavy.weight + first.weight - ROOM), second]
    }

    /// Adds these lanes of some terms to a part. Dot products come last, so that each can add itself to what is there.
    fn add_terms(
        &mut self,
        rewriter: &mut Rewriter,
        mut total: Value,
        terms: &[Term],
        lanes: &[u32],
    ) -> Value {
        let ty @ Type { scalar, .. } = rewriter.new.ty(total);
        let (mut groups, mut plain) = (Vec::new(), Vec::new());
        for term in terms {
            match Dot::suiting(self.sums, self.target, term, scalar) {
                Some(dot) => self.place(rewriter, &mut groups, dot, *term, lanes),
                None => plain.push(*term),
            }
        }
        groups.retain(|group| {
            let lone = group.lone_term().filter(|term| !group.pays_for(term));
            plain.extend(lone.map(|term| {
                if term.second.is_none() { Term::multiple(term.first, term.weight) } else { term }
            }));
            lone.is_none()
        });
        plain.sort_by_key(|term| term.scale < 0);
        let biases =
            groups.iter().flat_map(|group| group.terms().map(|term| term.weight * group.key.dot.bias()));
        total = rewriter.new.arith_with(Arith::Add, total, biases.sum());
        for term in plain {
            let addend = self.extended(rewriter, term.value, lanes, scalar);
            total = add_multiple(&mut rewriter.new, total, addend, term.scale);
        }
        for group in groups {
            let product = self.dot(rewriter, &group, ty, lanes);
            total = add_multiple(&mut rewriter.new, total, product, group.key.weight);
            self.notes.push("products are added up by dot-product instructions");
        }
        total
    }

    /// Puts a term in a free slot of a group that it suits, or in a new group.
    fn place(
        &mut self,
        rewriter: &mut Rewriter,
        groups: &mut Vec<Group>,
        dot: Dot,
        term: Term,
        lanes: &[u32],
    ) {
        let shapes = &self.sums.shapes;
        let (first, second) =
            (shapes.scalar(term.first), term.second.filter(|&second| !self.sums.is_uniform(second)));
        let (period, in_slot) = (dot.scalar.bytes() / first.bytes(), dot.lanes[0].bytes() / first.bytes());
        let sources = self.locate(rewriter, term.first, lanes, period);
        let found = phase(&sources, period);
        let key = Key {
            dot,
            types: [Some(first), second.map(|second| shapes.scalar(second))],
            weight: if term.second.is_some() { term.weight } else { 1 },
            home: found.map(|(vector, phase)| (vector, phase % in_slot)),
        };
        let factor =
            term.second.map_or(Interval::point(term.weight.into()), |second| shapes.interval(second));
        let range = shapes.interval(term.first).times(factor).expect("narrow factors have a small product");
        let vacancy = |group: &Group| {
            let saturates =
                dot.scalar == Scalar::I16 && !group.range.plus(range)?.is_within(Interval::of(dot.scalar));
            let mut free = (0..group.slots.len()).filter(|&slot| group.slots[slot].is_none());
            let slot = free.find(|&slot| found.is_none_or(|(_, phase)| slot as u32 == phase / in_slot));
            slot.filter(|_| group.key == key && !saturates)
        };
        let slots = vec![None; dot.slots() as usize];
        groups.push(Group { key, slots, range: Interval::point(0) });
        let (position, slot) = groups
            .iter()
            .enumerate()
            .find_map(|(position, group)| Some((position, vacancy(group)?)))
            .expect("an empty group has room");
        let group = &mut groups[position];
        (group.slots[slot], group.range) =
            (Some((term, sources)), group.range.plus(range).expect("the range is small"));
        groups.pop_if(|last| last.terms().next().is_none());
    }

    fn dot(&mut self, rewriter: &mut Rewriter, group: &Group, ty: Type, lanes: &[u32]) -> Value {
        let Key { dot, types, .. } = group.key;
        let mut second =
            |term: &Term| Some(self.locate(rewriter, term.second.filter(|_| types[1].is_some())?, lanes, 1));
        let seconds: Vec<_> = group.slots.iter().map(|slot| second(&slot.as_ref()?.0)).collect();
        let firsts: Vec<_> =
            group.slots.iter().map(|slot| slot.as_ref().map(|(_, sources)| sources.clone())).collect();
        let mut operands =
            [(firsts, Slot::From(None), 0), (seconds, Slot::Zero, 1)].map(|(columns, vacant, side)| {
                let Some(scalar) = types[side] else {
                    let word = self
                        .read_together(rewriter, group)
                        .unwrap_or_else(|| uniform_factors(rewriter, group));
                    return rewriter.new.splat(word, ty.lanes);
                };
                let row = |lane| {
                    columns.iter().map(move |column: &Option<Vec<Source>>| {
                        column.as_ref().map_or(vacant, |sources| Slot::From(sources[lane]))
                    })
                };
                let slots: Vec<Slot> = (0..lanes.len()).flat_map(row).collect();
                let width = Scalar::integer(dot.lanes[side].bits(), scalar.is_signed());
                let factors = gather_extended(&mut rewriter.new, scalar, &slots, width);
                rewriter.new.bitcast(factors, ty.scalar)
            });
        operands[0] = rewriter.new.arith_with(Arith::Xor, operands[0], dot.bias() * 0x1_0001);
        if dot.lanes[0] == Scalar::I8 {
            operands.reverse();
        }
        rewriter.new.arith(dot.op, &operands)
    }

    /// The second factors of a group as one read, if they are neighbours in memory that the region has read and
    /// does not write. Targets with dot products read at any alignment.
    fn read_together(&self, rewriter: &mut Rewriter, group: &Group) -> Option<Value> {
        let (old, dot) = (rewriter.old, group.key.dot);
        let read = |slot: &Option<(Term, _)>| {
            let repeated = old.operands_of(slot.as_ref()?.0.second?, Vector::Splat)?[0];
            let element = self.sums.shapes.unextended(repeated, dot.lanes[1].bits());
            let data = old.producer(element).filter(|_| self.survey.steady_reads.contains(&element))?;
            let Kind::Memory(Memory::Read(access)) = data.kind else { return None };
            (old.ty(element).bytes() == dot.lanes[1].bytes()).then_some((access, data.operands[0]))
        };
        let reads: Vec<_> = group.slots.iter().map(read).collect::<Option<_>>()?;
        let (access, first) = reads[0];
        let is_next = |(&(own, address), position): (&(_, Value), u32)| {
            let distance = (self.survey.facts.poly(address) - &self.survey.facts.poly(first)).as_constant();
            own == access && distance == Some((position * dot.lanes[1].bytes()).into())
        };
        let are_neighbours = reads.iter().zip(0..).all(is_next);
        are_neighbours.then(|| rewriter.new.value(Memory::Read(access), &[rewriter.get(first)], dot.scalar))
    }
}

impl Group {
    fn terms(&self) -> impl Iterator<Item = Term> {
        self.slots.iter().flatten().map(|(term, _)| *term)
    }

    fn lone_term(&self) -> Option<Term> {
        self.terms().next().filter(|_| self.terms().count() == 1)
    }

    /// Whether a dot product of one term beats extending and multiplying it.
    fn pays_for(&self, term: &Term) -> bool {
        let weight = if term.second.is_some() { 3 } else { term.weight.unsigned_abs() };
        weight > 1 && self.key.home.is_some()
            || !weight.is_power_of_two() && self.key.dot.scalar == Scalar::I32
    }
}

/// The second factors of a group, which are the same in all lanes, side by side in each.
fn uniform_factors(rewriter: &mut Rewriter, group: &Group) -> Value {
    let (lane, scalar) = (group.key.dot.lanes[1].unsigned(), group.key.dot.scalar);
    let mut word = rewriter.new.int(scalar, 0);
    for (slot, position) in group.slots.iter().zip(0..) {
        let Some((term, _)) = slot else { continue };
        let factor = match term.second {
            Some(second) => rewriter.new.extract(rewriter.get(second), 0),
            None => rewriter.new.index(term.weight),
        };
        let builder = &mut rewriter.new;
        let bits = builder.cast(factor, lane);
        let bits = builder.cast(bits, scalar);
        let bits = builder.arith_with(Arith::Shl, bits, position * i64::from(lane.bits()));
        word = builder.arith(Arith::Or, &[word, bits]);
    }
    word
}
