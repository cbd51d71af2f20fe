//! Puts one arithmetic op on the tape, with the rounding that its model and the passes have given it.

use nc_dialects::{Arith, ArithShape, FpModel, Op, Provision, Scalar, Span};
use smallvec::SmallVec;

use super::{Known, Walker};
use crate::errors::Hazard;
use crate::errors::bounds::Bounds;
use crate::errors::state::{Mixed, State, values_of};
use crate::errors::tape::{Id, Kind, Rounding};
use crate::{Interval, Range};

/// What is promised of the math functions, and of the looser ones, quotients and roots.
const TIGHT_ULPS: f64 = 1.0;
const LOOSE_ULPS: f64 = 4.0;

impl Walker<'_> {
    pub(super) fn arithmetic(&mut self, op: Op, arith: Arith) -> Known {
        let (function, data) = (self.function, &self.function[op]);
        let [from, to] =
            [data.operands[data.operands.len() - 1], data.results[0]].map(|value| function.ty(value).scalar);
        let bits = data
            .operands
            .iter()
            .map(|&value| if let Known::Bits(bits) = self.get(value) { Some(bits) } else { None });
        if let Some(bits) = bits.collect::<Option<SmallVec<[u64; 3]>>>().filter(|_| !to.is_real()) {
            return Known::Bits(arith.evaluate(from, to, &bits).unwrap_or(0));
        }
        match (arith, self.get(data.operands[0])) {
            (Arith::Select, Known::Bits(truth)) => {
                return self.get(data.operands[if truth != 0 { 1 } else { 2 }]);
            }
            (Arith::Pin, Known::Node(id)) if self.liberties.noise.contains_key(&data.span) => {
                return Known::Node(self.on_floats(Arith::Cast, &[id], to, data.model, data.span));
            }
            (Arith::Fence | Arith::Pin | Arith::Rarely, known) => return known,
            (Arith::Bitcast, _) if let Some(argument) = self.fixed_argument(op) => return argument,
            _ => {}
        }
        let operands: SmallVec<[Id; 3]> = data.operands.iter().map(|&value| self.node(value)).collect();
        if arith == Arith::Cast && from.is_integer() && to.is_real() {
            let Interval { low, high } = self.facts.bounds(data.operands[0], op);
            let range = Bounds::of_integers(low, high);
            let narrowed = self.within_range(operands[0], range);
            let model = data.model.without(Provision::Reorder);
            return Known::Node(self.on_floats(arith, &[narrowed], to, model, data.span));
        }
        let id = match arith.shape() {
            ArithShape::Select => self.select(operands[0], [operands[1], operands[2]], data.span),
            ArithShape::Compare => self.tape.add(Kind::Compare(arith), &operands, to, data.span),
            _ if self.liberties.solves
                && to.is_real()
                && data.model.may_reorder()
                && self.facts.nesting().innermost_loop(op).is_some() =>
            {
                self.opaque(State::unbounded(), &operands, to, data.span, Hazard::Solved)
            }
            _ if arith == Arith::Div
                && let Some(scaled) = self.per_term(op, [operands[0], operands[1]]) =>
            {
                self.on_floats(arith, &scaled, to, data.model, data.span)
            }
            _ if to.is_real() => self.on_floats(arith, &operands, to, data.model, data.span),
            _ => self.on_integers(arith, &operands, [from, to], data.span),
        };
        self.settled(id)
    }

    pub(super) fn on_floats(
        &mut self,
        op: Arith,
        operands: &[Id],
        scalar: Scalar,
        model: FpModel,
        span: Span,
    ) -> Id {
        if op == Arith::Bitcast {
            return self.opaque(State::unbounded(), operands, scalar, span, Hazard::Bits);
        }
        if op == Arith::Fma && self.rounding(op, model, span).may_reorder {
            let rounding = Rounding { may_fuse: true, ..self.rounding(op, model, span) };
            let product = self.tape.add(Kind::Op(Arith::Mul, rounding), &operands[..2], scalar, span);
            return self.tape.add(Kind::Op(Arith::Add, rounding), &[product, operands[2]], scalar, span);
        }
        let cancels_to = self.liberties.factors.then(|| self.cancelled(op, operands)).flatten();
        let mut operands: SmallVec<[Id; 3]> = operands.into();
        // The cancelled value goes along as one more operand, on which the result does not otherwise depend.
        let cancels_to = cancels_to.map(|inner| {
            operands.resize(2, operands[0]);
            operands.push(inner);
            2
        });
        let rounding = Rounding { cancels_to, ..self.rounding(op, model, span) };
        let id = self.tape.add(Kind::Op(op, rounding), &operands, scalar, span);
        self.relate(id);
        id
    }

    pub(super) fn rounding(&self, op: Arith, model: FpModel, span: Span) -> Rounding {
        let (liberties, flushes) = (self.liberties, self.function.signature.ftz);
        let is_loose = |provision| model.has(provision) && (liberties.loosens_quotients || liberties.factors);
        let correct = if model.has(Provision::Rounding) { 1.0 } else { 0.5 };
        let ulps = match op {
            Arith::Div if is_loose(Provision::LooseDivision) => LOOSE_ULPS,
            Arith::Sqrt if is_loose(Provision::LooseRoot) => LOOSE_ULPS,
            Arith::Mul if liberties.fused.contains(&span) && !flushes => 0.0,
            Arith::Add | Arith::Sub | Arith::Mul | Arith::Div | Arith::Sqrt | Arith::Fma | Arith::Cast => {
                correct
            }
            _ if op.is_math() && model.has(Provision::LooseMath) => LOOSE_ULPS,
            _ if op.is_math() => TIGHT_ULPS,
            Arith::Rem if flushes => correct,
            _ => 0.0,
        };
        let may_reorder = model.may_reorder() && (liberties.reorders || liberties.factors);
        let may_factor = may_reorder && liberties.factors;
        Rounding {
            ulps,
            flushes,
            may_fuse: model.may_fuse() && liberties.fuses,
            may_reorder,
            may_factor,
            cancels_to: None,
            noise: liberties
                .noise
                .get(&span)
                .map(|noise| Mixed { relative: noise.relative, floor: noise.absolute }),
        }
    }

    /// The value that is left if an op and its operand cancel, as in `a * b / b` or `log(exp(a))`.
    fn cancelled(&self, op: Arith, operands: &[Id]) -> Option<Id> {
        let inner = |position: usize, op: Arith| self.tape.operands_of(*operands.get(position)?, op);
        match op {
            Arith::Log => Some(inner(0, Arith::Exp)?[0]),
            Arith::Exp => Some(inner(0, Arith::Log)?[0]),
            Arith::Sqrt => {
                inner(0, Arith::Mul).filter(|factors| factors[0] == factors[1]).map(|factors| factors[0])
            }
            Arith::Mul if operands[0] == operands[1] => Some(inner(0, Arith::Sqrt)?[0]),
            _ => None,
        }
    }

    /// An op that is the same on integers as on real numbers is a node. Of any other only the range is kept.
    pub(super) fn on_integers(
        &mut self,
        op: Arith,
        operands: &[Id],
        [from, to]: [Scalar; 2],
        span: Span,
    ) -> Id {
        let exactly = |walker: &mut Self, op: Arith, operands: &[Id]| {
            walker.tape.add(Kind::Op(op, Rounding::default()), operands, to, span)
        };
        let real = match (op, to) {
            (Arith::And, Scalar::Bool) => Some(exactly(self, Arith::Min, operands)),
            (Arith::Or, Scalar::Bool) => Some(exactly(self, Arith::Max, operands)),
            (Arith::Xor, Scalar::Bool) => Some(self.tape.add(Kind::Compare(Arith::Ne), operands, to, span)),
            (Arith::Not, Scalar::Bool) => {
                let one = self.integer(1, to);
                Some(exactly(self, Arith::Sub, &[one, operands[0]]))
            }
            (Arith::Cast, _) if from.is_real() => {
                let (whole, (low, high)) = (exactly(self, Arith::Trunc, operands), to.integer_range());
                let [low, high] = [low, high].map(|end| self.integer(end, to));
                let raised = exactly(self, Arith::Max, &[whole, low]);
                Some(exactly(self, Arith::Min, &[raised, high]))
                    .filter(|&id| !self.tape.state(id).is_wild || self.tape[id].unknowns != 0)
            }
            (
                Arith::Add
                | Arith::Sub
                | Arith::Mul
                | Arith::Neg
                | Arith::Abs
                | Arith::Min
                | Arith::Max
                | Arith::Cast,
                _,
            ) => Some(exactly(self, op, operands)),
            _ => None,
        };
        // The run in which states are unknown only looks for their form, and is checked by the later ones.
        let fits =
            |&id: &Id| from.is_real() || self.tape[id].unknowns != 0 || fits_in(self.tape.state(id), to);
        real.filter(fits).unwrap_or_else(|| self.by_range(op, operands, [from, to], span))
    }

    fn by_range(&mut self, op: Arith, operands: &[Id], [from, to]: [Scalar; 2], span: Span) -> Id {
        let range = |&id: &Id| {
            let all = self.tape.state(id).exact.hull(self.tape.state(id).computed);
            let interval = Interval::new(all.low.floor() as i128, all.high.ceil() as i128);
            if from.is_real() {
                Range::anything(from.storage())
            } else {
                Range::Integer(interval.intersection(Interval::of(from)))
            }
        };
        let ranges: SmallVec<[Range; 3]> = operands.iter().map(range).collect();
        let found = Range::of_op(op, from.storage(), to, FpModel::default(), &ranges)
            .integer()
            .filter(|found| !found.is_empty() && !from.is_fixed());
        let state = State::exactly(
            found.map_or(values_of(to), |found| Bounds::of_integers(found.low, found.high)),
            to,
        );
        let may_differ = operands.iter().any(|&id| self.tape.state(id).error > 0.0);
        self.opaque(if may_differ { state.unrelated() } else { state }, operands, to, span, Hazard::Flip)
    }

    pub(super) fn integer(&mut self, value: i128, scalar: Scalar) -> Id {
        let state = State { grain: 1.0, ..State::exactly(Bounds::of_integers(value, value), scalar) };
        let state = state.exact.as_point().map_or(state, |_| State::exactly(state.exact, scalar));
        self.tape.add(Kind::Constant(Box::new(state), Bounds::ZERO), &[], scalar, self.function.span)
    }
}

/// Whether an integer has not wrapped.
pub fn fits_in(state: &State, scalar: Scalar) -> bool {
    let (all, (low, high)) = (state.exact.hull(state.computed), scalar.integer_range());
    state.is_dead() || all.low as i128 >= low && all.high as i128 <= high
}
