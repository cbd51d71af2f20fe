//! Makes the vector that holds any given terms, by packing the ops that compute them.

use nc_dialects::{Access, Arith, Builder, Memory, Rewriter, Scalar, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::block::{Block, Class, Node, Place, Run};
use super::layouts::{Pack, Plan};
use super::trees;
use crate::permute::unit;
use crate::sums::{Term, has_fma};
use crate::vectorise::{Vectoriser, lower_access, offset_address};

/// How many vector ops to try for each op of the block, before taking it for a lost cause.
const EFFORT: usize = 1;

/// What one lane is to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    Any,
    Constant(u64),
    Term(Term),
}

impl Lane {
    pub fn term(self) -> Option<Term> {
        if let Lane::Term(term) = self { Some(term) } else { None }
    }
}

/// A vector to be made.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Wanted {
    pub scalar: Scalar,
    pub lanes: Vec<Lane>,
    /// It goes into a sum or a product, which cannot tell whether a NaN has been through another.
    pub may_pad: bool,
}

pub struct Packed {
    /// The values that have been used as scalars.
    pub scalars: FxHashSet<Value>,
    /// Roughly how many registers have had their lanes moved.
    pub shuffles: usize,
    /// The vector of each group of accumulators, or the total of each tree.
    pub held: Vec<Value>,
    /// It ran out of effort, and fell back on scalars.
    pub gave_up: bool,
}

pub struct Packer<'a, 'v, 'f> {
    pub vectoriser: &'a mut Vectoriser<'v>,
    pub rewriter: &'a mut Rewriter<'f>,
    pub block: &'a Block,
    pub plan: &'a Plan,
    /// The vector and lane that compute each term.
    pub homes: FxHashMap<Term, (Value, u32)>,
    /// The latest vector that has been made to hold each term, the lane, and whether it may have been padded.
    pub copies: FxHashMap<Term, (Value, u32, bool)>,
    /// The computed values that are to stay scalars, and all that have been used as such.
    pub scalars: FxHashSet<Value>,
    pub reads: FxHashMap<usize, Value>,
    pub shuffles: usize,
    made: FxHashMap<Wanted, Value>,
    effort: usize,
}

impl AsMut<Builder> for Packer<'_, '_, '_> {
    fn as_mut(&mut self) -> &mut Builder {
        &mut self.rewriter.new
    }
}

impl<'a, 'v, 'f> Packer<'a, 'v, 'f> {
    pub fn new(
        vectoriser: &'a mut Vectoriser<'v>,
        rewriter: &'a mut Rewriter<'f>,
        block: &'a Block,
        plan: &'a Plan,
    ) -> Self {
        let (homes, copies, scalars, reads, made) = Default::default();
        let effort = EFFORT * block.values(rewriter.old).count();
        Packer { vectoriser, rewriter, block, plan, homes, copies, scalars, reads, shuffles: 0, made, effort }
    }

    /// Emits the block's results, with all its loads before its stores.
    pub fn run(mut self) -> Packed {
        let (function, block) = (self.rewriter.old, self.block);
        self.plan.packs.iter().for_each(|pack| self.pack(pack));
        let vectors: Vec<Option<Value>> =
            block.writes.iter().map(|run| (run.values.len() > 1).then(|| self.stored(run))).collect();
        let mut held = Vec::new();
        for (run, vector) in block.writes.iter().zip(vectors) {
            match (&run.place, vector) {
                (&Place::Memory { view, ref offset, first }, Some(vector)) => {
                    self.rewriter.locate(first);
                    let address = offset_address(self.rewriter, view, offset);
                    let access = Access { space: function.view(view).space, offset: 0 };
                    self.as_mut().statement(Memory::Write(access), &[vector, address]);
                }
                (&Place::Memory { first, .. }, None) => {
                    self.scalars.insert(function[first].operands[0]);
                    lower_access(self.rewriter, first);
                }
                (Place::Carried(_), _) => held.extend(vector),
                (&Place::Tree(root), _) => {
                    self.rewriter.locate(root);
                    held.extend(vector.map(|level| trees::total(self.as_mut(), &function[root], level)));
                }
            }
        }
        Packed { scalars: self.scalars, shuffles: self.shuffles, held, gave_up: self.effort == 0 }
    }

    fn pack(&mut self, pack: &Pack) {
        let terms: Vec<Option<Term>> = pack.values.iter().map(|value| value.map(Term::positive)).collect();
        let mut scalars = pack.values.iter().flatten().map(|&value| self.rewriter.old.ty(value).scalar);
        let Some(scalar) = scalars.next().filter(|&first| scalars.all(|scalar| scalar == first)) else {
            return;
        };
        let wanted = Wanted {
            scalar,
            lanes: terms.iter().map(|term| term.map_or(Lane::Any, Lane::Term)).collect(),
            may_pad: false,
        };
        self.compute_all(&wanted, &[]);
        if pack.is_move {
            let vector = self.gather(&wanted);
            self.settle(&terms, vector);
        }
    }

    fn settle(&mut self, terms: &[Option<Term>], home: Value) {
        self.homes.extend(terms.iter().zip(0..).filter_map(|(term, lane)| Some(((*term)?, (home, lane)))));
    }

    /// The vector for a run of results. It is one permute, so that its registers share their shuffles.
    fn stored(&mut self, run: &Run) -> Value {
        let function = self.rewriter.old;
        let lane = |&value: &Value| self.lane(Term::without_negations(function, value, false));
        let lanes: Vec<Lane> = run.values.iter().flatten().map(lane).collect();
        let wanted = |lanes: &[Lane]| Wanted { scalar: run.element, lanes: lanes.to_vec(), may_pad: false };
        for chunk in lanes.chunks(self.plan.lanes as usize) {
            // A vector has at least two lanes.
            let spare: &[Lane] = if chunk.len() == 1 { &[Lane::Any] } else { &[] };
            self.compute_all(&wanted(&[chunk, spare].concat()), &[]);
        }
        self.gather(&wanted(&lanes))
    }

    pub fn lane(&self, term: Term) -> Lane {
        match self.rewriter.old.uniform_constant(term.value) {
            Some(bits) => {
                negated(Lane::Constant(bits), self.rewriter.old.ty(term.value).scalar, term.is_negative)
            }
            None => Lane::Term(term),
        }
    }

    /// `numbers` has the number of the planned value that each lane is for, if there is one.
    fn vector(&mut self, wanted: Wanted, numbers: &[Option<u32>]) -> Value {
        if let Some(&vector) = self.made.get(&wanted) {
            return vector;
        }
        let vector = self.compute_all(&wanted, numbers).unwrap_or_else(|| self.gather(&wanted));
        for (lane, position) in wanted.lanes.iter().zip(0..) {
            self.copies.extend(lane.term().map(|term| (term, (vector, position, wanted.may_pad))));
        }
        self.made.insert(wanted, vector);
        vector
    }

    /// The node of a lane that is yet to be computed.
    pub fn unmade(&self, lane: Lane) -> Option<&'a Node> {
        let term = lane.term()?;
        let is_made = self.homes.contains_key(&term)
            || self.homes.contains_key(&Term::positive(term.value))
            || self.scalars.contains(&term.value);
        self.block.node(term.value).filter(|_| !is_made)
    }

    /// Gives each lane a home, class by class. If padding has made the very vector, this gives that.
    fn compute_all(&mut self, wanted: &Wanted, numbers: &[Option<u32>]) -> Option<Value> {
        loop {
            let nodes = wanted.lanes.iter().filter_map(|&lane| self.unmade(lane));
            let leader = nodes.max_by_key(|node| (!node.is_light, node.depth))?;
            let is_alike = |node: &&Node| (node.class, node.is_light) == (leader.class, leader.is_light);
            let takes_signs = leader.op == Arith::Mul && leader.is_light;
            // It is cheaper to scale again than to shuffle what has been scaled.
            let repeats = takes_signs && wanted.may_pad;
            let mut seen = FxHashSet::default();
            let member = |&lane: &Lane| {
                let term = self.unmade(lane).filter(is_alike).and(lane.term())?;
                Some(Term { is_negative: term.is_negative && takes_signs, ..term })
                    .filter(|&term| seen.insert(term) || repeats)
            };
            let members: Vec<Option<Term>> = wanted.lanes.iter().map(member).collect();
            let is_served = |(member, &lane): (&Option<Term>, &Lane)| {
                *member == lane.term() || self.unmade(lane).filter(is_alike).is_none()
            };
            let pads = leader.is_light && wanted.may_pad && members.iter().zip(&wanted.lanes).all(is_served);
            // As a scalar, a lone lane would need all that it draws on to be computed again.
            let is_at_hand = |&input: &Value| self.homes.contains_key(&Term::positive(input));
            if self.effort == 0 || seen.len() == 1 && !pads && !leader.inputs.iter().any(is_at_hand) {
                self.scalars.extend(members.iter().flatten().map(|term| term.value));
                continue;
            }
            self.effort -= 1;
            let padded = if pads { &wanted.lanes[..] } else { &[] };
            let vector = self.compute(leader, &members, padded, numbers);
            if !repeats {
                self.settle(&members, vector);
            }
            if pads {
                return Some(vector);
            }
        }
    }

    /// One op on vectors for the `members`. In the other lanes it passes on the `padded` ones, if given.
    fn compute(
        &mut self,
        leader: &Node,
        members: &[Option<Term>],
        padded: &[Lane],
        numbers: &[Option<u32>],
    ) -> Value {
        let own = |member: &Option<Term>| self.plan.numbers.get(&(*member)?.value).copied();
        let own: Vec<Option<u32>> = members.iter().map(own).collect();
        let numbers = if leader.is_light && own.iter().all(Option::is_none) { numbers.to_vec() } else { own };
        let slots = self.operands(leader, members, padded, &numbers);
        let Class { op, comparison, result, model, .. } = leader.class;
        let ty = result.by(members.len() as u32);
        if op == Arith::Add {
            let terms = [0, 1].map(|slot| self.signed(slots[slot].clone(), &numbers));
            (self.as_mut().span, self.as_mut().model) = (leader.span, model);
            return self.add(terms, ty);
        }
        let operands: Vec<Value> = slots.into_iter().map(|slot| self.vector(slot, &numbers)).collect();
        let is_max = |member: &Option<Term>| Some(self.block.node((*member)?.value)?.op == Arith::Max);
        let sides: Vec<Option<bool>> = members.iter().map(is_max).collect();
        let builder = self.as_mut();
        (builder.span, builder.model) = (leader.span, model);
        let mut apply = |op: Arith| match comparison {
            None => builder.value(op, &operands, ty),
            Some(comparison) => {
                let first = usize::from(op == Arith::Max);
                let condition = builder.arith(comparison, &[operands[first], operands[1 - first]]);
                builder.select(condition, operands[0], operands[1])
            }
        };
        if !sides.contains(&Some(true)) || !sides.contains(&Some(false)) {
            return apply(leader.op);
        }
        let both = [Arith::Min, Arith::Max].map(apply);
        let blend =
            sides.iter().zip(0..).map(|(side, lane)| lane + ty.lanes * u32::from(*side == Some(true)));
        builder.permute(&both, blend)
    }

    /// A vector, and the lanes of it that have to be negated to give what is wanted.
    fn signed(&mut self, mut wanted: Wanted, numbers: &[Option<u32>]) -> (Value, Vec<bool>) {
        let is_sum = |lane: Lane| self.unmade(lane).is_some_and(|node| node.op == Arith::Add);
        let is_negative = |lane: &Lane| lane.term().is_some_and(|term| term.is_negative);
        // The two halves of a butterfly want opposite vectors, and have to agree on which to make.
        let rotated = |lane: &&Lane| {
            lane.term()
                .and_then(|term| self.block.node(term.value))
                .is_some_and(|node| node.is_light && node.op == Arith::Add)
        };
        let first =
            wanted.lanes.iter().find(rotated).or(wanted.lanes.iter().find(|lane| lane.term().is_some()));
        let flips = first.is_some_and(is_negative);
        wanted.lanes.iter_mut().for_each(|lane| *lane = negated(*lane, wanted.scalar, flips));
        let mut signs = vec![flips; wanted.lanes.len()];
        if !self.made.contains_key(&wanted) {
            let scales = wanted.lanes.iter().any(|&lane| self.unmade(lane).is_some_and(|node| node.is_light));
            for (lane, sign) in wanted.lanes.iter_mut().zip(&mut signs) {
                let is_varying = lane.term().is_some_and(|term| self.block.source(term.value).is_some());
                if is_negative(lane) && is_varying && (!scales || is_sum(*lane)) {
                    (*lane, *sign) = (negated(*lane, wanted.scalar, true), !flips);
                }
            }
        }
        (self.vector(wanted, numbers), signs)
    }

    fn add(&mut self, mut terms: [(Value, Vec<bool>); 2], ty: Type) -> Value {
        terms.sort_by_key(|(_, signs)| (signs.contains(&true), signs.contains(&false)));
        let [(first, first_signs), (second, signs)] = terms;
        let first = self.flip(first, &first_signs);
        if !signs.contains(&true) || !signs.contains(&false) || !has_fma(self.vectoriser.target, ty.scalar) {
            // The two halves of a butterfly then flip the same lanes, and share that work.
            let differing: Vec<bool> = signs.iter().map(|&sign| sign != signs[0]).collect();
            let second = self.flip(second, &differing);
            let nothing = if signs[0] { Some(0) } else { Arith::Add.identity(ty.scalar) };
            if self.rewriter.new.uniform_constant(second) == nothing && !self.rewriter.old.signature.ftz {
                return first;
            }
            return self.as_mut().arith(if signs[0] { Arith::Sub } else { Arith::Add }, &[first, second]);
        }
        // A product with 1 or -1 is exact, so fusing it changes nothing.
        let units: Vec<u64> = signs.iter().map(|&is_negative| unit(ty.scalar, is_negative)).collect();
        let units = self.as_mut().lanes(ty.scalar, units);
        self.as_mut().arith(Arith::Fma, &[second, units, first])
    }
}

pub fn negated(lane: Lane, scalar: Scalar, negates: bool) -> Lane {
    match lane {
        Lane::Constant(bits) if negates => {
            Lane::Constant(Arith::Neg.evaluate(scalar, scalar, &[bits]).expect("only numbers are negated"))
        }
        Lane::Term(term) => Lane::Term(Term { is_negative: term.is_negative != negates, ..term }),
        Lane::Any | Lane::Constant(_) => lane,
    }
}
