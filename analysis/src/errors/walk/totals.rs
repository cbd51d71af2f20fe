//! States that a loop only adds to. They are bounded in closed form, at the loop's greatest length.

use std::collections::BTreeMap;

use nc_dialects::{Arith, Control, Span, partial_sums};

use super::Walker;
use super::arithmetic::fits_in;
use super::loops::Pass;
use super::states::{Slot, unknown};
use crate::errors::Hazard;
use crate::errors::bounds::{Bounds, product_up};
use crate::errors::state::{Mixed, Parts, State, values_of};
use crate::errors::tape::{Id, Kind, Order, Rounding, Summary};

#[derive(Clone)]
pub struct Total {
    /// What one iteration adds, summed exactly.
    increment: Summary,
    /// The one term that this is, if it is.
    term: Option<Id>,
    rounding: Rounding,
    span: Span,
}

/// Reads the chain of additions from a state to its next value.
struct Chain {
    level: usize,
    starts: Vec<Id>,
    zero: Id,
    rounding: Option<(Rounding, Span)>,
    known: BTreeMap<Id, Option<Id>>,
}

impl Walker<'_> {
    pub(super) fn as_total(&mut self, level: usize, pass: &Pass, slot: Slot) -> Option<Total> {
        let (function, op) = (self.function, self.frames[level].op);
        if let Slot::Array(key) = slot {
            // An element has to take its own earlier value, or its total would not start from what it held.
            let accesses = function
                .ops_in(&function[op].regions)
                .filter_map(|inner| Some((inner, function.indexed_access(inner)?)));
            let mut places = accesses.filter(|&(inner, _)| self.arrays.key(function, inner) == key).map(
                |(_, (view, indices))| {
                    (
                        view,
                        indices
                            .iter()
                            .map(|&index| self.facts.poly(index).without_constant())
                            .collect::<Vec<_>>(),
                    )
                },
            );
            let first = places.next()?;
            let is_own =
                pass.seen.iter().all(|sighting| sighting.slot != slot || sighting.distance.is_none());
            if !places.all(|place| place == first) || !is_own {
                return None;
            }
        }
        let (values, span) = (pass.values(slot), function[op].span);
        let starts: Vec<Id> =
            pass.seen.iter().filter(|sighting| sighting.slot == slot).map(|sighting| sighting.node).collect();
        let scalar = self.tape[starts[0]].scalar;
        let nothing = State { parts: Parts::NONE, ..State::exactly(Bounds::ZERO, scalar) };
        let zero = self.tape.add(Kind::Constant(Box::new(nothing), Bounds::ZERO), &[], scalar, span);
        let mut chain = Chain { level, starts, zero, rounding: None, known: BTreeMap::new() };
        let mut increments: Vec<Id> =
            values.into_iter().map(|value| self.increment(&mut chain, value)).collect::<Option<_>>()?;
        // An iteration may leave any one element of an array alone.
        increments.extend(matches!(slot, Slot::Array(_)).then_some(zero));
        let term = self
            .tape
            .operands_of(increments[0], Arith::Add)
            .filter(|operands| operands[0] == zero)
            .map(|operands| operands[1]);
        let (rounding, span) = chain.rounding.unwrap_or((Rounding::default(), span));
        let mut increment = self.summarise(&increments);
        if increment.state.parts.terms == 1.0 {
            increment.state.parts = Parts::alone(increment.state.computed);
        }
        Some(Total { increment, term, rounding, span })
    }

    /// What a node adds to the state, with no rounding.
    fn increment(&mut self, chain: &mut Chain, id: Id) -> Option<Id> {
        let id = self.tape.bare(id);
        if !chain.known.contains_key(&id) {
            let increment = self.next_link(chain, id);
            chain.known.insert(id, increment);
        }
        chain.known[&id]
    }

    fn next_link(&mut self, chain: &mut Chain, id: Id) -> Option<Id> {
        let node = self.tape[id].clone();
        let is_free = |id: &Id| self.tape[*id].unknowns & unknown(chain.level) == 0;
        let (op, rounding, link) = match node.kind {
            Kind::Leaf(_) if chain.starts.contains(&id) || self.tape.state(id).is_dead() => {
                return Some(chain.zero);
            }
            Kind::Select if is_free(&node.operands[0]) => {
                let sides = node.operands[1..].iter().map(|&side| self.increment(chain, side));
                let operands: Vec<Id> =
                    [Some(node.operands[0])].into_iter().chain(sides).collect::<Option<_>>()?;
                return Some(self.tape.add(Kind::Select, &operands, node.scalar, node.span));
            }
            Kind::Op(Arith::Add, rounding) | Kind::Total(rounding, _) => {
                (Arith::Add, rounding, usize::from(is_free(&node.operands[0])))
            }
            Kind::Op(Arith::Sub, rounding) => (Arith::Sub, rounding, 0),
            Kind::Op(Arith::Fma, rounding) => (Arith::Fma, rounding, 2),
            _ => return None,
        };
        let mut others = node.operands.clone();
        let earlier = others.remove(link);
        if !others.iter().all(is_free) {
            return None;
        }
        let (known, _) = chain.rounding.get_or_insert((rounding, node.span));
        (known.ulps, known.may_reorder) =
            (known.ulps.max(rounding.ulps), known.may_reorder || rounding.may_reorder);
        known.may_fuse |= rounding.may_fuse || op == Arith::Fma;
        let earlier = self.increment(chain, earlier)?;
        let mut exactly = |op: Arith, operands: &[Id]| {
            self.tape.add(Kind::Op(op, Rounding::default()), operands, node.scalar, node.span)
        };
        let term = if op == Arith::Fma { exactly(Arith::Mul, &others) } else { others[0] };
        Some(exactly(if op == Arith::Sub { op } else { Arith::Add }, &[earlier, term]))
    }

    /// `initial` after a number of iterations within `count`, which may be all that there are.
    pub(super) fn total(
        &mut self,
        level: usize,
        initial: Id,
        total: &Total,
        count: Bounds,
        is_whole: bool,
    ) -> Id {
        let (scalar, each, most) = (self.tape[initial].scalar, total.increment.state, count.high);
        let is_one_sided = each.exact.low >= 0.0 || each.exact.high <= 0.0;
        let (error, parts) = (product_up(most, each.error), each.parts);
        let state = State {
            exact: count * each.exact,
            computed: count * each.computed,
            error,
            mixed: if is_one_sided {
                Mixed { floor: product_up(most, each.mixed.floor), ..each.mixed }
            } else {
                Mixed::absolute(error)
            },
            parts: Parts {
                terms: product_up(most, parts.terms),
                mass: product_up(most, parts.mass),
                ..parts
            },
            ..each
        };
        let mut summary = Summary { state, ..total.increment.clone() };
        if most.is_infinite() && scalar.is_real() {
            summary = summary.join(self.lost(level, Hazard::Endless));
            summary.fault = total.increment.fault.or(summary.fault);
        }
        let terms = self.tape.leaf(summary, scalar, total.span);
        if let Some(term) = total.term.filter(|_| is_whole) {
            self.note_sum(terms, term);
        }
        let width = partial_sums(scalar) as f64;
        let order = match self.function[self.frames[level].op].kind {
            _ if total.rounding.may_reorder => Order::Any,
            nc_dialects::Kind::Control(Control::Reduce(_)) => {
                Order::Tree((most / width).ceil() - 1.0 + most.min(width).log2().ceil())
            }
            _ => Order::Written(parts.terms),
        };
        let id = self.tape.add(Kind::Total(total.rounding, order), &[initial, terms], scalar, total.span);
        self.relate(id);
        if is_whole && scalar.is_real() {
            self.note_length(level, id, initial, each);
        }
        if scalar.is_real() || self.tape[id].unknowns != 0 || fits_in(self.tape.state(id), scalar) {
            return id;
        }
        let wrapped = State::exactly(values_of(scalar), scalar);
        let may_differ = self.tape.state(id).error > 0.0;
        self.opaque(
            if may_differ { wrapped.unrelated() } else { wrapped },
            &[id],
            scalar,
            total.span,
            Hazard::Endless,
        )
    }
}
