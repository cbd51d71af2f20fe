//! The simplifications that the builder makes as each op is added. All are exact in every model, and
//! look no further than an operand's own op. Algebra belongs to the e-graph.

use crate::{
    ANY_LANE, Arith, Builder, Environment, Flags, Kind, Provision, Rounding, Scalar, Type, Value, Vector,
};

/// A value that can stand for the op, if there is a simpler one.
pub(crate) fn simplify(
    builder: &mut Builder,
    kind: &Kind,
    operands: &[Value],
    result: Type,
) -> Option<Value> {
    match kind {
        Kind::Arith(Arith::Pin) => None,
        Kind::Arith(op) => {
            constant_arith(builder, *op, operands, result).or_else(|| arith(builder, *op, operands, result))
        }
        Kind::Vector(op) => vector(builder, op, operands, result),
        Kind::Const(_) | Kind::Control(_) | Kind::Memory(_) | Kind::Machine(_) => None,
    }
}

fn constant_arith(builder: &mut Builder, op: Arith, operands: &[Value], result: Type) -> Option<Value> {
    let constants: Vec<&[u64]> =
        operands.iter().map(|&value| builder.constant(value)).collect::<Option<_>>()?;
    let from = builder.ty(*operands.last()?).scalar;
    let lanes = if from.is_fixed() || result.scalar.is_fixed() {
        let typed =
            operands.iter().zip(&constants).map(|(&value, lanes)| (builder.ty(value).scalar, lanes[0]));
        vec![op.evaluate_fixed(&typed.collect::<Vec<_>>(), result.scalar, builder.model)]
    } else if op.is_math() {
        vec![builder.evaluate_math(op, from, builder.model, builder.signature.ftz, &constants.concat())?]
    } else {
        settled_lanes(builder, op, from, result.scalar, &constants)?
    };
    Some(builder.folded(op, operands, result.scalar, lanes))
}

/// The lanes of an op on constants, unless the model leaves them to the caller's mode or wants their flags.
fn settled_lanes(
    builder: &Builder,
    op: Arith,
    from: Scalar,
    to: Scalar,
    operands: &[&[u64]],
) -> Option<Vec<u64>> {
    let (model, ftz) = (builder.model, builder.signature.ftz);
    if !model.is_strict() && !ftz {
        return op.evaluate_lanes(from, to, operands);
    }
    let mut environment = Environment::flushing(ftz);
    let mut evaluate = |rounding| {
        environment.rounding = rounding;
        environment.evaluate_lanes(op, from, to, operands)
    };
    let lanes = evaluate(Rounding::Nearest)?;
    let mut modes = Rounding::ALL.into_iter();
    let varies = model.has(Provision::Rounding) && modes.any(|mode| evaluate(mode).as_ref() != Some(&lanes));
    let raises = model.has(Provision::Flags) && environment.flags != Flags::NONE;
    (!varies && !raises).then_some(lanes)
}

fn arith(builder: &mut Builder, op: Arith, operands: &[Value], result: Type) -> Option<Value> {
    match (op, operands) {
        (Arith::Cast | Arith::Bitcast, &[value]) => conversion(builder, op, value, result),
        (Arith::Not | Arith::Neg, &[value]) if !result.scalar.is_fixed() => {
            builder.operands_of(value, op).map(|inner| inner[0])
        }
        (Arith::Fence, &[value]) => builder.operands_of(value, op).map(|_| value),
        (Arith::Select, &[condition, if_true, if_false]) => select(builder, condition, if_true, if_false),
        (_, &[left, right]) if !builder.ty(left).scalar.is_real() => {
            let swap = op.is_commutative() && builder.constant(left).is_some();
            let (left, right) = if swap { (right, left) } else { (left, right) };
            if left == right {
                with_itself(builder, op, left, result)
            } else {
                with_constant(builder, op, left, right)
            }
        }
        _ => None,
    }
}

fn conversion(builder: &mut Builder, op: Arith, value: Value, result: Type) -> Option<Value> {
    let middle = builder.ty(value);
    if middle == result {
        return Some(value);
    }
    let source = builder.operands_of(value, op)?[0];
    let (from, by, to) = (builder.ty(source).scalar, middle.scalar, result.scalar);
    let keeps_value =
        || by.integer_range().0 <= from.integer_range().0 && from.integer_range().1 <= by.integer_range().1;
    let skips_middle = op == Arith::Bitcast
        || !from.is_real() && by.is_integer() && to.is_integer() && (to.bits() <= by.bits() || keeps_value());
    skips_middle.then(|| builder.value(op, &[source], result))
}

fn select(builder: &mut Builder, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
    if let Some(known) = builder.uniform_constant(condition) {
        return Some(if known != 0 { if_true } else { if_false });
    }
    if if_true == if_false {
        return Some(if_true);
    }
    if let Some(&[opposite]) = builder.operands_of(condition, Arith::Not) {
        return Some(builder.select(opposite, if_false, if_true));
    }
    if builder.ty(condition) != builder.ty(if_true) {
        return None;
    }
    let is_never = builder.uniform_constant(if_true) == Some(0);
    if builder.ty(condition).scalar == Scalar::Bool
        && (is_never || builder.uniform_constant(if_false) == Some(1))
    {
        let opposite = builder.arith(Arith::Not, &[condition]);
        let (op, other) = if is_never { (Arith::And, if_false) } else { (Arith::Or, if_true) };
        return Some(builder.arith(op, &[opposite, other]));
    }
    let all_ones = builder.ty(condition).scalar.all_ones();
    if builder.uniform_constant(if_false) == Some(0) {
        return Some(builder.arith(Arith::And, &[condition, if_true]));
    }
    (builder.uniform_constant(if_true) == Some(all_ones))
        .then(|| builder.arith(Arith::Or, &[condition, if_false]))
}

fn with_itself(builder: &mut Builder, op: Arith, value: Value, result: Type) -> Option<Value> {
    match op {
        Arith::And | Arith::Or | Arith::Min | Arith::Max => Some(value),
        Arith::Sub | Arith::Xor | Arith::Ne | Arith::Lt => Some(builder.int(result, 0)),
        Arith::Eq | Arith::Le => Some(builder.int(result, -1)),
        _ => None,
    }
}

fn with_constant(builder: &mut Builder, op: Arith, value: Value, constant: Value) -> Option<Value> {
    let scalar = builder.ty(value).scalar;
    let bits = builder.uniform_constant(constant)?;
    if op.identity(scalar) == Some(bits) {
        return Some(value);
    }
    match (op, bits) {
        (Arith::Shl | Arith::Shr, 0) | (Arith::Div, 1) => Some(value),
        (Arith::Mul | Arith::And, 0) => Some(constant),
        (Arith::Or, _) if bits == scalar.all_ones() => Some(constant),
        (Arith::Sub, _) => {
            let negated = builder.arith(Arith::Neg, &[constant]);
            Some(builder.arith(Arith::Add, &[value, negated]))
        }
        (Arith::Add | Arith::Mul, _) => {
            let &[inner, earlier] = builder.operands_of(value, op)? else { return None };
            builder.constant(earlier)?;
            let joined = builder.arith(op, &[earlier, constant]);
            Some(builder.arith(op, &[inner, joined]))
        }
        _ => None,
    }
}

fn vector(builder: &mut Builder, op: &Vector, operands: &[Value], result: Type) -> Option<Value> {
    let constants: Option<Vec<&[u64]>> = operands.iter().map(|&value| builder.constant(value)).collect();
    if let Some(constants) = constants {
        let lanes = op.evaluate(&constants.concat(), result, 0);
        return Some(builder.lanes(result.scalar, lanes));
    }
    let first = operands[0];
    let all_first = operands.iter().all(|&value| value == first);
    let splatted = builder.operands_of(first, Vector::Splat).map(|scalar| scalar[0]);
    match op {
        Vector::Permute(indices) => {
            let in_place = indices.iter().zip(0..).all(|(&index, lane)| index == lane || index == ANY_LANE);
            if in_place && builder.ty(first) == result {
                return Some(first);
            }
            splatted.filter(|_| all_first).map(|scalar| builder.splat(scalar, result.lanes))
        }
        Vector::Build => all_first.then(|| builder.splat(first, result.lanes)),
        Vector::Extract(lane) => splatted
            .or_else(|| builder.operands_of(first, Vector::Build).map(|scalars| scalars[*lane as usize])),
        Vector::Lookup(_)
        | Vector::Pick
        | Vector::Compress
        | Vector::Count
        | Vector::Pack
        | Vector::Splat
        | Vector::FirstLanes
        | Vector::Any => None,
    }
}
