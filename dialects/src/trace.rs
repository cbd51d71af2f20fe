//! Keeps [`Function::origins`](crate::Function::origins) while a function is built, if the builder is asked to.
//!
//! A constant with an origin is shared only with those that have the same one. All others are shared by their bits.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{
    Arith, Builder, Environment, Flags, FpModel, Kind, Memory, Origin, Scalar, Span, Traced, Type, Value,
};

/// It holds on to every origin that it knows by address.
#[derive(Default)]
pub(crate) struct Tracer {
    values: FxHashMap<(Kind, Vec<Identity>), Value>,
    folds: FxHashMap<(Arith, FpModel, Scalar, Vec<Identity>), Arc<Origin>>,
}

/// What makes two constants the same.
type Identity = (Scalar, u64, Option<Source>);

#[derive(PartialEq, Eq, Hash)]
enum Source {
    Literal(String),
    Pi,
    Address(usize),
}

fn identities(constants: &[Traced]) -> Vec<Identity> {
    let source = |origin: &Arc<Origin>| match &**origin {
        Origin::Literal(text) => Source::Literal(text.clone()),
        Origin::Pi => Source::Pi,
        Origin::Op { .. } | Origin::Run { .. } => Source::Address(Arc::as_ptr(origin).addr()),
    };
    constants.iter().map(|traced| (traced.scalar, traced.bits, traced.origin.as_ref().map(source))).collect()
}

impl Builder {
    pub fn tracing(mut self, traces: bool) -> Builder {
        self.tracer = traces.then(Box::default);
        self
    }

    /// Notes that the expression at `span` gives `value`, if the builder traces.
    pub fn mention(&mut self, value: Value, span: Span) {
        if self.tracer.is_some() {
            self.function.mentions.entry(value).or_default().push(span);
        }
    }

    /// A scalar constant. Its origin counts only if the builder traces.
    pub fn traced_constant(&mut self, constant: Traced) -> Value {
        let (kind, ty) = (Kind::Const([constant.bits].into()), constant.scalar.into());
        self.with_origins(kind, ty, &[constant])
    }

    /// The address of a table. `elements` may be empty if none has an origin.
    pub fn traced_table(&mut self, bytes: Arc<[u8]>, elements: &[Traced]) -> Value {
        self.with_origins(Memory::Table(bytes).into(), Type::I64, elements)
    }

    pub(crate) fn with_origins(&mut self, kind: Kind, ty: Type, elements: &[Traced]) -> Value {
        let has_origin = elements.iter().any(|element| element.origin.is_some());
        let Some(mut tracer) = self.tracer.take_if(|_| has_origin) else { return self.value(kind, &[], ty) };
        let value = *tracer.values.entry((kind.clone(), identities(elements))).or_insert_with(|| {
            let value = self.value_in_body(kind, &[], ty);
            self.function.origins.insert(value, elements.into());
            value
        });
        self.tracer = Some(tracer);
        value
    }

    /// The constant with these bits, which `op` has made of `operands` at the current span.
    pub fn trace_op(
        &mut self,
        op: Arith,
        model: FpModel,
        operands: Vec<Traced>,
        scalar: Scalar,
        bits: u64,
    ) -> Traced {
        let span = self.span;
        let origin = match (op, &operands[..], &mut self.tracer) {
            (Arith::Select, [condition, sides @ ..], _) => {
                sides[usize::from(condition.bits == 0)].origin.clone()
            }
            (Arith::Cast | Arith::Fence, [same], _) if (same.scalar, same.bits) == (scalar, bits) => {
                same.origin.clone()
            }
            (.., Some(tracer)) if scalar.is_real() && !is_exact(op, &operands, scalar, bits) => {
                let known = tracer.folds.entry((op, model, scalar, identities(&operands)));
                Some(known.or_insert_with(|| Arc::new(Origin::Op { op, model, span, operands })).clone())
            }
            _ => None,
        };
        Traced { scalar, bits, origin }
    }

    /// The value of an op on constants, which has been folded to these lanes.
    pub(crate) fn folded(&mut self, op: Arith, operands: &[Value], scalar: Scalar, lanes: Vec<u64>) -> Value {
        let traced = |_| operands.iter().map(|&operand| self.traced(operand)).collect();
        let Some(operands) = self.tracer.as_ref().and_then(traced) else { return self.lanes(scalar, lanes) };
        let constant = self.trace_op(op, self.model, operands, scalar, lanes[0]);
        self.traced_constant(constant)
    }
}

/// Whether these bits are sure to be the real result of the op on what its operands stand for.
fn is_exact(op: Arith, operands: &[Traced], to: Scalar, bits: u64) -> bool {
    let from = operands[operands.len() - 1].scalar;
    if operands.iter().any(|operand| operand.origin.is_some()) {
        return false;
    } else if from.is_fixed() || to.is_fixed() {
        return op == Arith::Cast
            && from.is_real()
            && from.bits().max(to.bits()) < 64
            && from.to_float(operands[0].bits) == to.to_float(bits);
    } else if op.is_math() {
        return on_an_axis(op, from.to_float(operands[0].bits)) == Some(to.to_float(bits));
    }
    let lanes: Vec<&[u64]> = operands.iter().map(|operand| std::slice::from_ref(&operand.bits)).collect();
    let mut environment = Environment::default();
    environment.evaluate_lanes(op, from, to, &lanes) == Some(vec![bits]) && environment.flags == Flags::NONE
}

/// The sine or cosine of a whole number of quarter turns. Complex products leave out the terms of these zeros.
fn on_an_axis(op: Arith, operand: f64) -> Option<f64> {
    let is_in_half_turns = matches!(op, Arith::SinPi | Arith::CosPi);
    let is_whole = if is_in_half_turns {
        (2.0 * operand).fract() == 0.0
    } else {
        operand == 0.0 && matches!(op, Arith::Sin | Arith::Cos)
    };
    let quarters =
        (2.0 * operand).rem_euclid(4.0) as usize + usize::from(matches!(op, Arith::Cos | Arith::CosPi));
    is_whole.then(|| [0.0, 1.0, 0.0, -1.0][quarters % 4])
}
