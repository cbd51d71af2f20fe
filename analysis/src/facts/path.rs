//! What follows from the way to an op: the loops and conditions around it, and the checks and views before it.
//!
//! Each inequality is filed under its latest symbol, and combined there with those that bound the symbol
//! from the other side. So the prover finds all that it needs by looking only at earlier symbols.

use std::rc::Rc;

use nc_dialects::{Control, Definition, Kind, MAX_EXTENT, Memory, Op, Region, Status, Value};

use super::Facts;
use crate::nesting::Tick;
use crate::prover::Known;
use crate::{Claim, Poly};

/// How many relations one symbol keeps. Those in the middle of its list give way to new ones.
const MAX_RELATIONS: usize = 10;
/// How many inequalities are derived from each that the program states.
const MAX_CONSEQUENCES: u32 = 32;

/// The facts cannot all hold.
struct Contradiction;

type Learnt = Result<(), Contradiction>;

pub(super) fn follow(facts: &mut Facts) {
    let body = facts.function.body;
    Walker { facts, now: 0, undo: Vec::new() }.region(body, false);
}

struct Walker<'a, 'f> {
    facts: &'a mut Facts<'f>,
    now: Tick,
    /// What to put back on leaving the open regions.
    undo: Vec<(Value, Option<Rc<Known>>)>,
}

impl Walker<'_, '_> {
    fn region(&mut self, region: Region, mut unreachable: bool) {
        let function = self.facts.function;
        let (visit, outer) = (self.facts.nesting.region_visit(region), self.undo.len());
        self.now = visit.enter;
        unreachable |= self.enter(region).is_err();
        for &op in &function[region].ops {
            if unreachable {
                self.facts.unreachable[op] = true;
            }
            function[op].regions.iter().for_each(|&inner| self.region(inner, unreachable));
            self.now = self.facts.nesting.visit(op).leave;
            if let Kind::Control(Control::Check(status)) = function[op].kind {
                // An index that is always wrong does not hide the next one from being reported.
                unreachable |=
                    self.assume(function[op].operands[0], true).is_err() && status != Status::BOUNDS;
            } else if let Kind::Memory(Memory::View(_)) = function[op].kind {
                unreachable |= self.view(op).is_err();
            }
        }
        for (symbol, known) in self.undo.drain(outer..).rev() {
            self.facts.histories.entry(symbol).or_default().push((visit.leave, known));
        }
    }

    fn enter(&mut self, region: Region) -> Learnt {
        let function = self.facts.function;
        let Some(owner) = self.facts.nesting.owner(region) else { return Ok(()) };
        let data = &function[owner];
        let (Kind::Control(control), is_first) = (&data.kind, region == data.regions[0]) else {
            return Ok(());
        };
        match control {
            Control::For(_) => {
                self.learn(self.exact(data.operands[2]) - 1)?;
                self.learn(self.exact(data.operands[1]) - &self.exact(data.operands[0]) - 1)
            }
            Control::Parallel(_) => {
                self.learn(self.exact(data.operands[1]) - &self.exact(data.operands[0]) - 1)
            }
            Control::Reduce(_) => {
                data.operands.iter().try_for_each(|&count| self.learn(self.exact(count) - 1))
            }
            Control::If => self.assume(data.operands[0], is_first),
            Control::While if !is_first => self.assume(function[data.regions[0]].yields[0], true),
            Control::While
            | Control::Check(_)
            | Control::Declare(_)
            | Control::Attempt
            | Control::Shield(_)
            | Control::Unshield
            | Control::Raised
            | Control::Watch(_) => Ok(()),
        }
    }

    fn view(&mut self, op: Op) -> Learnt {
        let function = self.facts.function;
        let view = function.view(function[op].results[0]);
        let is_argument = matches!(function.definition(view.address), Definition::Parameter(region, _) if region == function.body);
        let mut product = Some(Poly::constant(1));
        for &extent in view.extents {
            let extent = if is_argument { self.facts.poly(extent) } else { self.exact(extent) };
            product = product.and_then(|product| product.times(&extent));
            self.learn(extent.clone())?;
            self.learn(-extent + i128::from(MAX_EXTENT))?;
        }
        product.map_or(Ok(()), |product| self.learn(-product + i128::from(MAX_EXTENT)))
    }

    fn exact(&self, value: Value) -> Poly {
        self.facts.exact_at(value, self.now)
    }

    fn assume(&mut self, condition: Value, truth: bool) -> Learnt {
        let claims = Claim::new(condition, truth).conjuncts(self.facts.function);
        for &part in &claims {
            // The first round may show that an operand has not wrapped, and then the second says more.
            let first = self.facts.inequalities(part, self.now);
            first.iter().try_for_each(|fact| self.learn(fact.clone()))?;
            let mut second = self.facts.inequalities(part, self.now).into_iter();
            second.try_for_each(|fact| if first.contains(&fact) { Ok(()) } else { self.learn(fact) })?;
        }
        claims.into_iter().chain([Claim::new(condition, truth)]).try_for_each(|part| {
            let value = self.exact(part.condition);
            self.learn(if part.truth { value - 1 } else { -value })
        })
    }

    /// Notes that `fact >= 0` until the end of the region.
    fn learn(&mut self, fact: Poly) -> Learnt {
        self.learn_within(fact, &mut { MAX_CONSEQUENCES })
    }

    fn learn_within(&mut self, fact: Poly, budget: &mut u32) -> Learnt {
        let fact = fact.reduced();
        let range = self.facts.prover(self.now).range(&fact);
        if range.high < 0 {
            return Err(Contradiction);
        }
        let Some(symbol) = fact.latest().filter(|_| range.low < 0 && *budget > 0) else { return Ok(()) };
        *budget -= 1;
        let known = self.facts.known(symbol, self.now);
        let excess =
            |relation: &Poly| Some(&fact - relation).filter(Poly::is_constant).map(|by| by.constant_term());
        if known.relations.iter().any(|relation| excess(relation) >= Some(0)) {
            return Ok(());
        }
        for consequence in self.consequences(&fact, symbol, &known) {
            self.learn_within(consequence, budget)?;
        }
        let mut known = Known::clone(&known);
        known.relations.retain(|relation| excess(relation).is_none());
        self.file(&fact, symbol, &mut known);
        if known.range.is_empty() {
            return Err(Contradiction);
        }
        let unlocked = known.if_positive.take_if(|_| known.range.low > 0);
        if let Some(value) = known.range.as_point() {
            known
                .congruences
                .iter()
                .for_each(|(modulus, like)| self.learn_multiple(like.clone() - value, *modulus));
        }
        self.set(symbol, known);
        unlocked.map_or(Ok(()), |relation| self.learn_within(relation, budget))
    }

    /// What a new fact says of earlier symbols, together with each opposite bound on `symbol`.
    fn consequences(&self, fact: &Poly, symbol: Value, known: &Known) -> Vec<Poly> {
        let prover = self.facts.prover(self.now);
        let opposite = -fact.clone();
        let coefficient = prover.range(&opposite.split(symbol).0);
        let sign = if coefficient.low >= 0 { Some(1) } else { (coefficient.high <= 0).then_some(-1) };
        let combine = |bound: &Poly| Some(-prover.cancel(&opposite, symbol, sign, bound)?.0);
        let all = known.relations.iter().rev().cloned().chain(known.ends(symbol));
        all.filter_map(|bound| combine(&bound)).filter(|poly| poly.latest() < Some(symbol)).collect()
    }

    /// Narrows the range of `symbol` by a fact, and keeps the fact if it says more than that.
    fn file(&self, fact: &Poly, symbol: Value, known: &mut Known) {
        let (coefficient, rest) = fact.split(symbol);
        let most = self.facts.prover(self.now).range(&rest).high;
        match coefficient.as_constant().map(i128::from).filter(|_| most < i128::MAX) {
            Some(factor @ 1..) => known.range.low = known.range.low.max(-most.div_euclid(factor)),
            Some(factor) => known.range.high = known.range.high.min(most.div_euclid(-factor)),
            None => {}
        }
        if !(coefficient.is_constant() && rest.is_constant()) {
            if known.relations.len() >= MAX_RELATIONS {
                known.relations.remove(MAX_RELATIONS / 2);
            }
            known.relations.push(fact.clone());
        }
    }

    /// Notes that `poly` is a multiple of `modulus`.
    fn learn_multiple(&mut self, poly: Poly, modulus: i128) {
        let Some(symbol) = poly.latest() else { return };
        let (coefficient, rest) = poly.split(symbol);
        let like = match coefficient.as_constant() {
            Some(1) => -rest,
            Some(-1) => rest,
            _ => return,
        };
        let mut known = Known::clone(&self.facts.known(symbol, self.now));
        known.congruences.insert(0, (modulus, like));
        known.congruences.truncate(MAX_RELATIONS);
        self.set(symbol, known);
    }

    fn set(&mut self, symbol: Value, known: Known) {
        self.undo.push((symbol, self.facts.known_from_path(symbol, self.now)));
        self.facts.histories.entry(symbol).or_default().push((self.now, Some(Rc::new(known))));
    }
}
