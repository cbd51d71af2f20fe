//! Every op, type and width that a target's table gives a cost for.

use fastrand::Rng;
use nc_dialects::{
    Argument, Arith, ArithShape, Builder, Scalar, Target, Type, Value, Vector, scale_operands,
};

use crate::harness::{
    array, by_value, check, has, kernel, lane, mask_type, read, repeat, targets, write, write_mask,
};

/// Where the last operand comes from.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Memory,
    Constant(u64),
    Splat,
}

/// Every width up to an `xmm` has its own code, and so has the widest.
fn lane_counts(target: &Target, bytes: u32) -> Vec<u32> {
    let mut counts = vec![1, 2, 16 / bytes, target.lanes(bytes)];
    counts.dedup();
    counts
}

fn numbers() -> impl Iterator<Item = Scalar> {
    Scalar::ALL.into_iter().filter(|&scalar| scalar != Scalar::Bool && !scalar.is_half())
}

/// Three columns: every pair of special values, and then random ones.
fn columns(rng: &mut Rng, scalar: Scalar) -> [Vec<u64>; 3] {
    let special = scalar.special_values();
    let pairs = special.len().pow(2);
    let length = (pairs + 64).next_multiple_of(64);
    let mut column = |stride: usize| {
        (0..length)
            .map(|k| if k < pairs { special[k / stride % special.len()] } else { lane(rng, scalar) })
            .collect()
    };
    [column(1), column(special.len()), column(3)]
}

/// Three columns, of which the first two are within the limits of `scale`.
fn scalable_columns(rng: &mut Rng, scalar: Scalar) -> [Vec<u64>; 3] {
    let rows: Vec<_> = (0..512).map(|_| scale_operands(scalar, rng.u64(..))).collect();
    [0, 1, 1].map(|column| rows.iter().map(|row| row[column]).collect())
}

/// A narrow scalar gets junk above its bits, from the index.
fn operand(builder: &mut Builder, pointer: Value, index: Value, ty: Type) -> Value {
    let value = read(builder, pointer, index, ty);
    if ty.is_vector() || !ty.scalar.is_integer() || ty.bytes() == 8 {
        return value;
    }
    let (unsigned, junk) = (
        builder.cast(value, ty.scalar.unsigned()),
        builder.arith_with(Arith::Mul, index, -0x0123_4567 << ty.scalar.bits()),
    );
    let wide = builder.cast(unsigned, Scalar::I64);
    let soiled = builder.arith(Arith::Or, &[wide, junk]);
    builder.cast(soiled, ty.scalar)
}

/// Checks one op if the target has it, and says whether it does.
fn check_op(target: &Target, op: Arith, ty: Type, result: Type, last: Last, data: &[Vec<u64>; 3]) -> bool {
    let mut types = vec![ty; op.arity()];
    if op == Arith::Select {
        types[0] = mask_type(target, ty);
    }
    let mut constants = vec![None; op.arity() - 1];
    constants.push(match last {
        Last::Memory => None,
        Last::Constant(bits) => Some(bits),
        Last::Splat => Some(1),
    });
    if target.instructions.cost(&op.into(), &types, &constants, Some(result)).is_none() {
        return false;
    }
    let (length, is_compare) = (data[0].len(), op.shape() == ArithShape::Compare);
    let written = if is_compare { ty.scalar.signed() } else { result.scalar };
    let results = length * result.lanes as usize / ty.lanes as usize;
    let parameters = [
        array(ty.scalar, length),
        array(ty.scalar, length),
        array(ty.scalar, length),
        // The `u16` holds an `f16`, and the payload of a computed NaN is unspecified.
        array(if op == Arith::ToF16 { Scalar::F16 } else { written }, results),
        by_value(ty.scalar),
    ];
    let function = kernel(parameters, |builder, arguments| {
        repeat(builder, length / ty.lanes as usize, 1, |builder, step| {
            let [from, to] = [ty, result].map(|ty| builder.arith_with(Arith::Mul, step, ty.lanes.into()));
            let mut operands: Vec<Value> =
                arguments[..op.arity()].iter().map(|&pointer| operand(builder, pointer, from, ty)).collect();
            if op == Arith::Select {
                operands[0] = builder.value(Arith::Le, &[operands[0], operands[2]], types[0]);
            }
            match last {
                Last::Memory => {}
                Last::Constant(bits) => operands[op.arity() - 1] = builder.bits(ty, bits),
                Last::Splat => operands[1] = builder.splat(arguments[4], ty.lanes),
            }
            let value = builder.value(op, &operands, result);
            if is_compare {
                write_mask(builder, arguments[3], to, value, written)
            } else {
                write(builder, arguments[3], to, value)
            }
        });
    });
    let divides = matches!(op, Arith::Div | Arith::Rem) && !ty.scalar.is_float();
    let arrays = data
        .iter()
        .map(|column| Argument::from_lanes(ty.scalar, column.iter().map(|&bits| bits.max(divides.into()))));
    let arrays: Vec<Argument> = arrays.chain([Argument::from_lanes(written, vec![0; results])]).collect();
    let counts: &[u64] = if last == Last::Splat { &[0, 3, 7, 31, 64, 0xff] } else { &[0] };
    let calls: Vec<_> =
        counts.iter().map(|&count| [&arrays[..], &[Argument::Scalar(count)]].concat()).collect();
    check(&function, target, &calls);
    true
}

fn check_target(name: &str) {
    let Some(target) = nc_backend::target(name) else { return };
    let mut rng = Rng::with_seed(1);
    for scalar in numbers() {
        let data = columns(&mut rng, scalar);
        for ty in lane_counts(&target, scalar.bytes()).into_iter().map(|lanes| scalar.by(lanes)) {
            for &op in
                Arith::BASIC.iter().filter(|op| op.accepts(scalar) && op.shape() != ArithShape::Convert)
            {
                let result = if op.shape() == ArithShape::Compare { mask_type(&target, ty) } else { ty };
                if op == Arith::Scale {
                    check_op(&target, op, ty, result, Last::Memory, &scalable_columns(&mut rng, scalar));
                    continue;
                }
                let is_native = check_op(&target, op, ty, result, Last::Memory, &data);
                assert!(is_native || !is_required(op, ty), "{name} lacks {op:?} on {ty}");
                let divides = matches!(op, Arith::Div | Arith::Rem);
                let constants = [u64::from(divides), lane(&mut rng, scalar).max(divides.into())];
                for bits in constants.into_iter().filter(|_| op.arity() > 1) {
                    check_op(&target, op, ty, result, Last::Constant(bits), &data);
                }
                if matches!(op, Arith::Shl | Arith::Shr)
                    && ty.is_vector()
                    && has(&target, Vector::Splat, &[scalar.into()], Some(ty))
                {
                    assert!(check_op(&target, op, ty, result, Last::Splat, &data));
                }
            }
        }
        for &op in Arith::BASIC.iter().filter(|op| op.accepts(scalar)) {
            let Some((_, to)) = op.fixed_types() else { continue };
            for lanes in lane_counts(&target, 4) {
                check_op(&target, op, scalar.by(lanes), to.by(lanes), Last::Memory, &data);
            }
        }
        for to in numbers().filter(|&to| to != scalar) {
            for lanes in lane_counts(&target, scalar.bytes().max(to.bytes())) {
                check_op(&target, Arith::Cast, scalar.by(lanes), to.by(lanes), Last::Memory, &data);
            }
            let bytes = scalar.bytes().max(to.bytes());
            let lanes = |scalar: Scalar| scalar.by(bytes / scalar.bytes());
            assert!(check_op(&target, Arith::Bitcast, lanes(scalar), lanes(to), Last::Memory, &data));
        }
    }
}

/// What every expansion of another op may rely on.
fn is_required(op: Arith, ty: Type) -> bool {
    use Arith::{
        Add, And, Div, Eq, Le, LeadingZeros, Lt, Mul, MulHigh, Ne, Not, Or, Rem, Select, Shl, Shr, Sqrt, Sub,
        TrailingZeros, Xor,
    };
    let on_words = [Mul, Div, Rem, MulHigh, Shl, Shr, LeadingZeros, TrailingZeros];
    [Add, Sub, And, Or, Xor, Not, Select, Eq, Ne, Lt, Le].contains(&op)
        || if ty.scalar.is_float() {
            [Mul, Div, Sqrt].contains(&op)
        } else {
            !ty.is_vector() && ty.bytes() >= 4 && on_words.contains(&op)
        }
}

#[test]
fn sse2() {
    check_target("sse2");
}

#[test]
fn sse4() {
    check_target("sse4");
}

#[test]
fn avx2() {
    check_target("avx2");
}

#[test]
fn avx512() {
    check_target("avx512");
}

#[test]
fn neon() {
    check_target("neon");
}

#[test]
fn extensions_of_the_host() {
    let mut rng = Rng::with_seed(2);
    for target in targets().iter().filter(|target| target.name == "native") {
        for scalar in numbers().filter(|scalar| scalar.is_integer()) {
            let data = columns(&mut rng, scalar);
            for ty in lane_counts(target, scalar.bytes()).into_iter().map(|lanes| scalar.by(lanes)) {
                check_op(target, Arith::Popcount, ty, ty, Last::Memory, &data);
            }
        }
    }
}

#[test]
fn bounds_at_either_zero_keep_their_signs() {
    let mut rng = Rng::with_seed(3);
    for (target, scalar) in targets().iter().flat_map(|target| [(target, Scalar::F32), (target, Scalar::F64)])
    {
        let (data, ty) = (columns(&mut rng, scalar), scalar.by(target.lanes(scalar.bytes())));
        for limit in [0.0, -0.0, 1.0, f64::NAN].map(|limit| Last::Constant(scalar.round(limit))) {
            assert!(
                [Arith::Min, Arith::Max].into_iter().all(|op| check_op(target, op, ty, ty, limit, &data))
            );
        }
    }
}
