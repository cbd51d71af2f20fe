//! Works out how far each constant is from the real number that the source means by it.

use std::sync::Arc;

use nc_dialects::{Arith, Function, Origin, Scalar, Span, Traced, Value};
use rustc_hash::FxHashMap;

use super::{Known, Walker};
use crate::Facts;
use crate::errors::bounds::Bounds;
use crate::errors::state::{Mixed, Parts, State, least_normal};
use crate::errors::tape::{Id, Kind, Summary};
use crate::errors::{Hazard, Liberties};

#[derive(Default)]
pub struct Constants {
    by_origin: FxHashMap<*const Origin, Id>,
    /// For each function that the interpreter has run, the summary of each element of each parameter.
    runs: FxHashMap<*const Function, Vec<Vec<Summary>>>,
}

impl Walker<'_> {
    pub(super) fn constant(&mut self, value: Value, bits: u64, span: Span) -> Known {
        let scalar = self.function.ty(value).scalar;
        match self.function.origins.get(&value) {
            _ if !scalar.is_real() => Known::Bits(bits),
            Some(traced) => Known::Node(self.traced(&traced[0], span)),
            None => Known::Node(self.traced(&Traced { scalar, bits, origin: None }, span)),
        }
    }

    pub(super) fn traced(&mut self, traced: &Traced, span: Span) -> Id {
        let scalar = traced.scalar;
        if !scalar.is_real() {
            return self.integer(scalar.to_integer(traced.bits), scalar);
        }
        let value = scalar.to_float(traced.bits);
        if scalar.is_fixed() && scalar.round(value) != traced.bits {
            return self.tape.leaf(Summary::failed(span, Hazard::Bits), scalar, span);
        }
        let Some(origin) = &traced.origin else { return self.inexact(value, Bounds::ZERO, scalar, span) };
        if let Some(&id) = self.constants.by_origin.get(&Arc::as_ptr(origin)) {
            return id;
        }
        let id = match &**origin {
            Origin::Literal(_) | Origin::Pi if value.is_finite() => {
                let [low, high] = nc_reals::residual(origin, value);
                self.inexact(value, -Bounds::new(low, high), scalar, span)
            }
            Origin::Literal(_) | Origin::Pi => self.inexact(f64::NAN, Bounds::ZERO, scalar, span),
            Origin::Op { op, model, span, operands } => {
                let operands: Vec<Id> = operands.iter().map(|operand| self.traced(operand, *span)).collect();
                let liberties = std::mem::replace(&mut self.liberties, &NO_LIBERTIES);
                let id = if *op == Arith::Fence {
                    operands[0]
                } else {
                    self.on_floats(*op, &operands, scalar, *model, *span)
                };
                self.liberties = liberties;
                let local = *self.tape.local(id);
                let carried = operands
                    .iter()
                    .zip(local.partials)
                    .map(|(&id, partial)| self.tape.local(id).own * partial);
                let signed = if operands.contains(&id) {
                    local.own
                } else {
                    carried.fold(local.own, |sum, part| sum + part)
                };
                self.checked(value, local.state, signed, id)
            }
            Origin::Run { function, parameter, position } => {
                let summary = self.run_of(function)[*parameter][*position].clone();
                let (state, id) = (summary.state, self.tape.leaf(summary, scalar, span));
                self.checked(value, state, Bounds::ALL, id)
            }
        };
        self.constants.by_origin.insert(Arc::as_ptr(origin), id);
        id
    }

    /// A constant in the place of the node that computes it, if that has a bound.
    fn checked(&mut self, value: f64, state: State, signed: Bounds, id: Id) -> Id {
        let (scalar, span) = (self.tape[id].scalar, self.tape[id].span);
        match state.is_bounded() && !state.is_dead() && value.is_finite() {
            true => self.inexact(
                value,
                (Bounds::point(value) - state.exact).meet(signed).meet(Bounds::around(state.error)),
                scalar,
                span,
            ),
            false if state.as_known() == Some(value) => self.inexact(value, Bounds::ZERO, scalar, span),
            false => id,
        }
    }

    /// A constant that is `excess` more than the real number.
    fn inexact(&mut self, value: f64, excess: Bounds, scalar: Scalar, span: Span) -> Id {
        if value.is_nan() {
            return self.tape.leaf(Summary::failed(span, Hazard::Domain), scalar, span);
        }
        let is_flushed = self.function.signature.ftz && value.abs() < least_normal(scalar);
        let computed = Bounds::point(value).hull(Bounds::point(if is_flushed { 0.0 } else { value }));
        let exact = if excess == Bounds::ZERO { Bounds::point(value) } else { Bounds::point(value) - excess };
        let excess = if is_flushed { excess + computed - Bounds::point(value) } else { excess };
        let mut state = State { exact, parts: Parts::alone(computed), ..State::exactly(computed, scalar) }
            .with_error(excess.most());
        if exact.least() > 0.0 && excess != Bounds::ZERO {
            state.mixed = Mixed { relative: state.relative_error(), floor: 0.0 };
        }
        self.tape.add(Kind::Constant(Box::new(state), excess), &[], scalar, span)
    }

    fn run_of(&mut self, function: &Arc<Function>) -> &[Vec<Summary>] {
        let work = &mut self.tape.work;
        self.constants.runs.entry(Arc::as_ptr(function)).or_insert_with(|| {
            let facts = Facts::new(function);
            let mut walker = Walker::run(&facts, &NO_LIBERTIES);
            let summaries = (0..function.signature.parameters.len())
                .map(|parameter| walker.elements(parameter))
                .collect();
            *work += walker.tape.work;
            summaries
        })
    }
}

/// The compiler computes constants as they are written.
static NO_LIBERTIES: Liberties = Liberties::NONE;
