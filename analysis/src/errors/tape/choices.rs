//! Evaluates comparisons, and what rests on them. Rounding may flip one, and the code then takes the other branch.

use nc_dialects::{Arith, Scalar};

use super::{Local, Relation, Witness};
use crate::errors::Hazard;
use crate::errors::bounds::{Bounds, sum_up};
use crate::errors::state::{Parts, State, spacing};

pub fn compare(op: Arith, [a, b]: [&State; 2], is_doubled: bool) -> State {
    let truth = |a: Bounds, b: Bounds| {
        let (is_same, is_apart) = (is_doubled || a.as_point().is_some() && a == b, a.meet(b).is_empty());
        let (always, never) = match op {
            Arith::Lt => (a.high < b.low, is_same || a.low >= b.high),
            Arith::Le => (is_same || a.high <= b.low, a.low > b.high),
            Arith::Eq => (is_same, is_apart),
            _ => (is_apart, is_same),
        };
        Bounds::new(f64::from(always), f64::from(!never))
    };
    let computed = if a.is_wild || b.is_wild { Bounds::UNIT } else { truth(a.computed, b.computed) };
    let keeps_sign = |value: &State, zero: &State| {
        zero.as_known() == Some(0.0) && value.mixed.floor == 0.0 && value.mixed.relative < 1.0
    };
    let is_safe = a.error + b.error == 0.0 || keeps_sign(a, b) || keeps_sign(b, a);
    State { exact: truth(a.exact, b.exact), ..State::exactly(computed, Scalar::Bool) }
        .with_error(f64::from(!is_safe))
}

pub fn select(operands: &[&Local]) -> Local {
    let condition = &operands[0].state;
    if condition.is_dead() {
        return Local::closed(State::DEAD);
    }
    let agrees =
        [1.0, 0.0].map(|truth| condition.exact.contains(truth) && condition.computed.contains(truth));
    let sides =
        [0, 1].map(|side| Some(operands[1 + side]).filter(|local| agrees[side] && !local.state.is_dead()));
    let mut local = Local::closed(State::DEAD);
    let mut gap: f64 = 0.0;
    for (truth, [source, code]) in [(1.0, [3, 4]), (0.0, [4, 3])] {
        let [source, code] = [source, code].map(|position| operands[position].state);
        let flips = condition.error > 0.0
            && condition.exact.contains(truth)
            && condition.computed.contains(1.0 - truth);
        if flips && !source.is_dead() && !code.is_dead() {
            let error = if code.is_wild { f64::INFINITY } else { source.exact.distance(code.computed) };
            local.state = local.state.join(State { exact: source.exact, ..code }.with_error(error));
            gap = gap.max(error);
        }
    }
    let weight =
        if sides.iter().flatten().count() == 1 && local.state.is_dead() { Bounds::ONE } else { Bounds::UNIT };
    for (position, side) in sides.into_iter().enumerate() {
        let Some(side) = side else { continue };
        (local.state, local.spread) = (local.state.join(side.state), local.spread.max(side.spread));
        local.partials[1 + position] = weight;
    }
    let hazard = (gap == f64::INFINITY).then_some(Hazard::Flip);
    Local { own: Bounds::around(gap), spread: local.spread.max(gap), hazard, ..local }
}

pub fn narrow(relation: Relation, witness: Witness, scalar: Scalar, value: &Local, bound: &State) -> Local {
    let mut state = value.state;
    let slack = sum_up(state.error, bound.error);
    let side = |bound: Bounds| match relation {
        Relation::Below { .. } => Bounds::new(f64::NEG_INFINITY, bound.high),
        Relation::Above { .. } => Bounds::new(bound.low, f64::INFINITY),
        Relation::Inside => Bounds::around(bound.high),
    };
    let (in_source, in_code) = (side(bound.exact), strictly(relation, scalar, side(bound.computed)));
    let [exact, computed] = match witness {
        Witness::Code => [in_code.widened(state.error), in_code],
        Witness::Either if slack == 0.0 => [in_code; 2],
        Witness::Either => [in_source.widened(slack), side(bound.computed).widened(slack)],
        Witness::Both => [if slack == 0.0 { in_code } else { in_source }, in_code],
        Witness::One if relation == Relation::Inside => [in_source, in_code],
        Witness::One => {
            [in_source.meet(bound.exact.widened(slack)), in_code.meet(bound.computed.widened(slack))]
        }
    };
    (state.exact, state.computed) = (state.exact.meet(exact), state.computed.meet(computed));
    if witness == Witness::One {
        // Each range counts only if it is that one's side, so neither may rule the other out.
        let [exact, computed] = [(state.exact, bound.exact), (state.computed, bound.computed)]
            .map(|(own, edge)| if own.is_empty() { edge } else { own });
        return Local::closed(State { exact, computed, ..state }.with_error(f64::INFINITY));
    }
    if state.parts.terms.max(state.parts.factors) == 1.0 {
        state.parts = Parts::alone(state.computed);
    }
    Local {
        state,
        own: Bounds::ZERO,
        partials: [Bounds::ONE, Bounds::ZERO, Bounds::ZERO],
        hazard: None,
        ..*value
    }
}

/// Leaves out the end of a side, if the relation does.
fn strictly(relation: Relation, scalar: Scalar, side: Bounds) -> Bounds {
    let step = |end: f64| match scalar.is_real() {
        true if end == 0.0 => spacing(scalar, 0.0),
        true => 0.0,
        false => 1.0,
    };
    match relation {
        Relation::Below { is_strict: true } => side - Bounds::point(step(side.high)),
        Relation::Above { is_strict: true } => side + Bounds::point(step(side.low)),
        _ => side,
    }
}
