//! Turns fixed-point arithmetic into that of integers, which is all that later passes know.

mod quotients;
mod steps;

use nc_dialects::{
    Arith, Builder, FpModel, Function, Kind, Memory, Op, Provision, Rewrite, Rewriter, Scalar, Value, View,
    rebuild, two_to,
};

use steps::{Overflow, Wide, fit};

pub fn lower_fixed(function: &Function) -> Function {
    if !function.has_type(|ty| ty.scalar.is_fixed()) && !has_fixed_views(function) {
        return function.clone();
    }
    rebuild(&function.retyped(|ty| ty.of(ty.scalar.storage())), &mut Lowering(function))
}

fn has_fixed_views(function: &Function) -> bool {
    let is_fixed =
        |op: Op| matches!(function[op].kind, Kind::Memory(Memory::View(view)) if view.element.is_fixed());
    function.ops_in(&[function.body]).any(is_fixed)
}

/// It holds the function with its formats, of which the rewriter sees only the integers.
struct Lowering<'f>(&'f Function);

impl Rewrite for Lowering<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (typed, data) = (self.0, &self.0[op]);
        let is_fixed =
            data.operands.iter().chain(&data.results).any(|&value| typed.ty(value).scalar.is_fixed());
        let result = match data.kind {
            Kind::Memory(Memory::View(view)) => {
                let view = View { element: view.element.storage(), ..view };
                rewriter.new.value(Memory::View(view), &rewriter.get_all(&data.operands), Scalar::I64)
            }
            Kind::Arith(Arith::Le) if is_fixed && let Some(test) = within_size(typed, rewriter, op) => test,
            Kind::Arith(arith) if is_fixed => {
                let operand = |&value: &Value| (typed.ty(value).scalar, rewriter.get(value));
                let operands: Vec<Operand> = data.operands.iter().map(operand).collect();
                expand(&mut rewriter.new, arith, &operands, typed.ty(data.results[0]).scalar)
            }
            _ => return rewriter.copy(op, self),
        };
        rewriter.set(data.results[0], result);
    }
}

/// `abs(x) <= c`, which is how ranges are checked, as one unsigned comparison.
fn within_size(typed: &Function, rewriter: &mut Rewriter, op: Op) -> Option<Value> {
    let (size, bound) = (typed.producer(typed[op].operands[0])?, typed[op].operands[1]);
    let storage = typed.ty(bound).scalar.storage();
    let most = storage.to_integer(typed.uniform_constant(bound)?);
    let is_plain = size.kind == Arith::Abs.into() && !size.model.has(Provision::Wraps) && storage.is_signed();
    (is_plain && (0..storage.integer_range().1).contains(&most)).then(|| {
        let raised = rewriter.new.arith_with(Arith::Add, rewriter.get(size.operands[0]), most as i64);
        let raised = rewriter.new.cast(raised, storage.unsigned());
        rewriter.new.arith_with(Arith::Le, raised, (2 * most) as i64)
    })
}

/// A type, and a value that holds its bits.
pub type Operand = (Scalar, Value);

/// The integer ops for one whose result or last operand is fixed-point. The builder's model says whether it wraps.
pub fn expand(builder: &mut Builder, op: Arith, operands: &[Operand], to: Scalar) -> Value {
    let overflow = if builder.model.has(Provision::Wraps) { Overflow::Wraps } else { Overflow::Saturates };
    let model = std::mem::replace(&mut builder.model, FpModel::CONSISTENT);
    let ((from, a), values) = (operands[0], operands.iter().map(|&(_, value)| value).collect::<Vec<_>>());
    let (storage, saturates) = (to.storage(), overflow == Overflow::Saturates);
    let result = match op {
        Arith::Cast => convert(builder, operands[0], to, overflow),
        Arith::Bitcast => {
            builder.value(if from.is_float() || to.is_float() { op } else { Arith::Cast }, &[a], storage)
        }
        Arith::Add if saturates => builder.arith(Arith::AddSat, &values),
        Arith::Sub if saturates => builder.arith(Arith::SubSat, &values),
        Arith::Abs if !storage.is_signed() => a,
        Arith::Neg | Arith::Abs if saturates => {
            let zero = builder.int(storage, 0);
            let negated = builder.arith(Arith::SubSat, &[zero, a]);
            if op == Arith::Abs { builder.arith(Arith::Max, &[a, negated]) } else { negated }
        }
        Arith::Floor | Arith::Ceil | Arith::Trunc => {
            let digits = from.fraction().max(0);
            let whole = steps::whole(builder, op, a, digits);
            fit(builder, whole, -digits, storage, overflow)
        }
        Arith::Mul => product(builder, [operands[0], operands[1]], to, overflow),
        Arith::Div => {
            let gained = to.fraction() - from.fraction() + operands[1].0.fraction();
            quotients::quotient(builder, [a, values[1]], gained, storage)
        }
        Arith::Sqrt => quotients::root(builder, a, 2 * to.fraction() - from.fraction(), storage),
        Arith::Fence => a,
        _ => builder.arith(op, &values),
    };
    builder.model = model;
    result
}

fn convert(builder: &mut Builder, (from, value): Operand, to: Scalar, overflow: Overflow) -> Value {
    let lost = from.fraction() - to.fraction();
    let scaled = |builder: &mut Builder, value: Value, float: Scalar| {
        let (value, factor) = (builder.cast(value, float), builder.float(float, two_to(-lost)));
        builder.arith(Arith::Mul, &[value, factor])
    };
    if from.is_float() {
        let scaled = scaled(builder, value, if from.is_half() { Scalar::F32 } else { from });
        let whole = builder.arith(Arith::RoundEven, &[scaled]);
        builder.cast(whole, to.storage())
    } else if to.is_float() {
        let is_exact_in_single = to.is_half() && from.bits() <= 16;
        let scaled = scaled(
            builder,
            value,
            if to == Scalar::F32 || is_exact_in_single { Scalar::F32 } else { Scalar::F64 },
        );
        builder.cast(scaled, to)
    } else if to.is_fixed() {
        fit(builder, value, lost, to.storage(), overflow)
    } else {
        let whole = steps::whole(builder, Arith::Trunc, value, lost.max(0));
        fit(builder, whole, lost.min(0), to, Overflow::Saturates)
    }
}

fn product(builder: &mut Builder, factors: [Operand; 2], to: Scalar, overflow: Overflow) -> Value {
    let (values, storage) = (factors.map(|(_, value)| value), to.storage());
    let [first, second] = factors.map(|(scalar, _)| scalar.storage());
    let lost = factors[0].0.fraction() + factors[1].0.fraction() - to.fraction();
    for [value, factor] in [values, [values[1], values[0]]] {
        if let Some(power) = builder.integer(factor).filter(|&steps| steps > 0 && steps.count_ones() == 1) {
            return fit(builder, value, lost - i64::from(power.ilog2()), storage, overflow);
        }
    }
    let bits = first.bits().max(second.bits());
    if bits == 64 {
        let [(a_is_negative, a), (b_is_negative, b)] =
            values.map(|value| steps::sign_and_size(builder, value));
        let (is_negative, size) =
            (builder.arith(Arith::Xor, &[a_is_negative, b_is_negative]), Wide::product(builder, a, b));
        return size.fit(builder, is_negative, lost, storage, overflow);
    } else if first == second && bits <= 16 && lost > bits.into() {
        let high = builder.arith(Arith::MulHigh, &values);
        return fit(builder, high, lost - i64::from(bits), storage, overflow);
    } else if [first, second, storage] == [Scalar::I16; 3] && lost == 15 && overflow == Overflow::Wraps {
        return builder.arith(Arith::MulRound, &values);
    }
    let wide = Scalar::integer(2 * bits, first.is_signed() || second.is_signed());
    let widened = values.map(|value| builder.cast(value, wide));
    let exact = builder.arith(Arith::Mul, &widened);
    // A signed product leaves room to add a half.
    if first.is_signed() && second.is_signed() && (1..i64::from(2 * bits) - 1).contains(&lost) {
        let raised = builder.arith_with(Arith::Add, exact, 1 << (lost - 1));
        let rounded = builder.arith_with(Arith::Shr, raised, lost);
        return fit(builder, rounded, 0, storage, overflow);
    }
    fit(builder, exact, lost, storage, overflow)
}
