//! Evaluates one node from its operands: its ranges, its error, and what the backward pass needs.

use nc_dialects::{Arith, Scalar};
use smallvec::SmallVec;

use super::rounding::Rounded;
use super::{Kind, Node, Rounding, choices};
use crate::errors::Hazard;
use crate::errors::bounds::{Bounds, compounded, dot_up, product_up, quotient_up, sum_up};
use crate::errors::functions::{self, Operands};
use crate::errors::state::{Mixed, Parts, State, holds, least_normal, values_of};

/// The error of a result is the sum, over all nodes, of its `own` times the product of `partials` on each path.
///
/// To see that, go from the source to the code by rounding one more node at a time. On the way every value is
/// within `spread` of its exact one, and the partials hold over all of that, so no higher terms are left out.
#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub state: State,
    pub spread: f64,
    pub partials: Operands,
    pub own: Bounds,
    pub hazard: Option<Hazard>,
}

impl Local {
    /// A node that answers for its whole error, and passes none back to its operands.
    pub fn closed(state: State) -> Local {
        let own = Bounds::around(state.error);
        Local { state, spread: state.error, partials: [Bounds::ZERO; 3], own, hazard: None }
    }

    pub fn wide(&self) -> Bounds {
        self.state.exact.widened(self.spread)
    }
}

/// `part` narrows the exact range.
pub fn evaluate(node: &Node, earlier: &[Local], part: Option<Bounds>) -> Local {
    let operands: SmallVec<[&Local; 5]> = node.operands.iter().map(|&operand| &earlier[operand]).collect();
    let is_doubled = operands.len() > 1 && node.operands[0] == node.operands[1];
    let mut local = match &node.kind {
        Kind::Constant(state, own) => return Local { own: *own, ..Local::closed(**state) },
        Kind::Leaf(summary) => {
            let exact = part.unwrap_or(summary.state.exact).meet(node.range);
            let state = State { exact, ..summary.state }.tightened();
            let parts = if state.parts.terms.max(state.parts.factors) == 1.0 {
                Parts::alone(state.computed)
            } else {
                state.parts
            };
            return Local::closed(if state.is_dead() { State::DEAD } else { State { parts, ..state } });
        }
        Kind::Select => choices::select(&operands),
        _ if operands.iter().any(|operand| operand.state.is_dead()) => return Local::closed(State::DEAD),
        &Kind::Compare(op) => {
            Local::closed(choices::compare(op, [&operands[0].state, &operands[1].state], is_doubled))
        }
        &Kind::Narrowed(relation, witness) => {
            choices::narrow(relation, witness, node.scalar, operands[0], &operands[1].state)
        }
        &Kind::Op(op, rounding) => arithmetic(node, op, &operands, is_doubled, |states, unrounded| {
            rounding.apply(op, node.scalar, states, unrounded)
        }),
        &Kind::Total(rounding, order) => arithmetic(node, Arith::Add, &operands, false, |states, _| {
            rounding.total(order, node.scalar, [states[0], states[1]])
        }),
    };
    local.state.exact = local.state.exact.meet(node.range).meet(part.unwrap_or(Bounds::ALL));
    local.state.error = local.state.error.min(node.most_error);
    local.state = local.state.tightened();
    if local.spread < f64::INFINITY && local.state.is_bounded() {
        return local;
    }
    Local { hazard: local.hazard, ..Local::closed(local.state) }
}

fn arithmetic(
    node: &Node,
    op: Arith,
    operands: &[&Local],
    is_doubled: bool,
    round: impl FnOnce(&[&State], Bounds) -> Rounded,
) -> Local {
    let each = |range: &dyn Fn(&Local) -> Bounds| {
        [0, 1, 2].map(|k| operands.get(k).map_or(Bounds::ZERO, |local| range(local)))
    };
    let (exacts, computeds) = (each(&|local| local.state.exact), each(&|local| local.state.computed));
    let states: SmallVec<[&State; 3]> = operands.iter().map(|local| &local.state).collect();
    let exact = functions::range(op, exacts, is_doubled).meet(node.range);
    let unrounded = if exacts == computeds && node.range == Bounds::ALL {
        exact
    } else {
        functions::range(op, computeds, is_doubled)
    };
    if exact.is_empty() {
        return Local::closed(State::DEAD);
    }
    let rounded = round(&states, unrounded);
    let overflows = node.scalar.is_real() && rounded.peak > values_of(node.scalar).high
        || node.scalar.is_fixed() && !holds(node.scalar, rounded.computed);
    let undefined = functions::hazard(op, computeds).or(overflows.then_some(Hazard::Overflow));
    let hazard = undefined.or_else(|| functions::hazard(op, exacts));
    let is_wild = undefined.is_some() || states.iter().any(|state| state.is_wild);
    let (computed, grain, parts) = (rounded.computed, rounded.grain, rounded.parts);
    let mut state = State { exact, computed, is_wild, grain, parts, ..State::DEAD };
    if hazard.is_some() || states.iter().any(|state| !state.is_bounded()) {
        // What is confined to a short range cannot be far out, however wrong its operand is.
        let error = if hazard.is_none() && !is_wild { exact.distance(computed) } else { f64::INFINITY };
        return Local { hazard, ..Local::closed(state.with_error(error)) };
    }
    let wide = each(&Local::wide);
    let partials = if operands.iter().all(|local| local.spread == 0.0) {
        [Bounds::ZERO; 3]
    } else {
        functions::partials(op, wide)
    };
    let through = |size: &dyn Fn(&Local) -> f64| {
        operands
            .iter()
            .zip(partials)
            .fold(0.0, |sum, (local, partial)| sum_up(sum, product_up(partial.most(), size(local))))
    };
    let (linear, mut spread) = (through(&|local| local.state.error), through(&|local| local.spread));
    let direct = directly(op, &states).min(exact.distance(unrounded));
    let (carried, own) = (linear.min(direct), rounded.own.most());
    state.error = sum_up(carried, own);
    let before = mixed(op, &states, wide, exact, is_doubled).unwrap_or_else(|| evenly(carried, exact));
    state.mixed = match rounded.mixed {
        Some(Mixed { relative, floor }) => Mixed {
            relative: compounded(before.relative, relative),
            floor: dot_up([(before.floor, 1.0), (before.floor, relative), (floor, 1.0)]),
        },
        None => evenly(state.error, exact),
    };
    if !matches!(
        node.kind,
        Kind::Op(Arith::Mul, Rounding { may_fuse: true, .. })
            | Kind::Op(_, Rounding { ulps: 0.0, .. } | Rounding { noise: Some(_), .. })
    ) {
        state = state.in_type(node.scalar);
    }
    // Near a singularity the derivatives say far less than the op's own rule.
    spread = if linear > 4.0 * direct && !matches!(op, Arith::Min | Arith::Max) {
        f64::INFINITY
    } else {
        spread.max(state.error)
    };
    let hazard = may_be_subnormal(op, node.scalar, &rounded, unrounded).then_some(Hazard::Subnormal);
    Local { state, spread, partials, own: rounded.own, hazard }
}

fn may_be_subnormal(op: Arith, scalar: Scalar, rounded: &Rounded, unrounded: Bounds) -> bool {
    let shrinks = matches!(op, Arith::Mul | Arith::Div | Arith::Cast | Arith::Exp | Arith::Exp2 | Arith::Pow);
    shrinks
        && rounded.grain < least_normal(scalar)
        && rounded.own != Bounds::ZERO
        && unrounded.least() < least_normal(scalar)
}

/// A bound on what the operands' errors do to the result, for the ops whose derivatives may fail.
fn directly(op: Arith, operands: &[&State]) -> f64 {
    let (first, error) = (operands[0], operands[0].error);
    match op {
        Arith::Min | Arith::Max => error.max(operands[1].error),
        Arith::Sqrt => {
            let roots = first.exact.sqrt() + first.computed.sqrt();
            Bounds::point(error).sqrt().high.min(quotient_up(error, roots.low))
        }
        Arith::Cbrt => product_up(1.6, libm::cbrt(error)),
        Arith::Asin | Arith::Acos => product_up(2.3, error.sqrt()),
        Arith::Floor | Arith::Ceil | Arith::Trunc | Arith::Round => error.ceil(),
        Arith::RoundEven if error > 0.0 => error.floor() + 1.0,
        _ => f64::INFINITY,
    }
}

/// An absolute error, as a relative one if the value keeps away from zero.
fn evenly(error: f64, exact: Bounds) -> Mixed {
    let relative = quotient_up(error, exact.least());
    if relative < 1e-3 { Mixed { relative, floor: 0.0 } } else { Mixed::absolute(error) }
}

/// What the operands' errors do to the result beside its size, where the op keeps that small.
fn mixed(op: Arith, operands: &[&State], wide: Operands, exact: Bounds, is_doubled: bool) -> Option<Mixed> {
    let (x, a) = (operands[0], operands[0].mixed);
    let product = || {
        let (y, b) = (operands[1], operands[1].mixed);
        let [first, second] =
            [(x, a), (y, b)].map(|(state, own)| product_up(state.exact.most(), sum_up(1.0, own.relative)));
        Mixed {
            relative: compounded(a.relative, b.relative),
            floor: dot_up([(a.floor, second), (b.floor, first), (a.floor, b.floor)]),
        }
    };
    let sum = |terms: [(Mixed, Bounds); 2]| {
        let [(a, x), (b, y)] = terms;
        let is_one_sided = x.low >= 0.0 && y.low >= 0.0 || x.high <= 0.0 && y.high <= 0.0;
        is_one_sided.then(|| Mixed { relative: a.relative.max(b.relative), floor: sum_up(a.floor, b.floor) })
    };
    let second = |sign: Bounds| (operands[1].mixed, sign * operands[1].exact);
    let found = match op {
        _ if operands.iter().all(|state| state.error == 0.0) => Mixed::absolute(0.0),
        Arith::Add => sum([(a, x.exact), second(Bounds::ONE)])?,
        Arith::Sub => sum([(a, x.exact), second(-Bounds::ONE)])?,
        Arith::Mul => product(),
        Arith::Fma => sum([
            (product(), functions::range(Arith::Mul, [x.exact, operands[1].exact, exact], is_doubled)),
            (operands[2].mixed, operands[2].exact),
        ])?,
        Arith::Div => {
            let divisor = Some(operands[1].relative_error()).filter(|&relative| relative < 1.0)?;
            let left = (Bounds::ONE - Bounds::point(divisor)).low;
            let floor = quotient_up(quotient_up(a.floor, operands[1].exact.least()), left);
            Mixed { relative: quotient_up(sum_up(a.relative, divisor), left), floor }
        }
        Arith::Neg | Arith::Abs | Arith::Cast => a,
        Arith::Min | Arith::Max if a.relative.max(operands[1].mixed.relative) < 1.0 => {
            a.join(operands[1].mixed)
        }
        Arith::Sqrt => {
            let Mixed { relative, floor } = Some(x.best_mixed()).filter(|mixed| mixed.relative < 1.0)?;
            let halving = Bounds::ONE + (Bounds::ONE - Bounds::point(relative)).sqrt();
            Mixed { relative: quotient_up(relative, halving.low), floor: Bounds::point(floor).sqrt().high }
        }
        Arith::Exp | Arith::Exp2 => Mixed { relative: super::growth(x.error, 1.0), floor: 0.0 },
        _ if functions::passes_through_zero(op) && exact.least() == 0.0 => {
            let slope = functions::partials(op, [wide[0].hull(Bounds::ZERO); 3])[0];
            let relative = product_up(a.relative, quotient_up(slope.most(), slope.least()));
            Mixed { relative, floor: product_up(a.floor, slope.most()) }
        }
        _ => return None,
    };
    Some(found).filter(|mixed| mixed.relative < 1.0)
}
