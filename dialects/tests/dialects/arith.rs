//! The table of lane-wise ops, against Rust's own operations.

use nc_dialects::{Arith, ArithShape, Lane, Scalar};

/// The special values of a type, and some random ones.
fn samples<T: Lane>() -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(1);
    let others = std::iter::repeat_with(|| random.u64(..)).take(20);
    T::SCALAR.special_values().into_iter().chain(others).map(T::from_lane).collect()
}

/// Compares `op` with `reference` on every pair of samples. An op of one operand ignores the second.
fn agrees<T: Lane, R: Lane>(op: Arith, reference: impl Fn(T, T) -> Option<R>) {
    let to = if op.shape() == ArithShape::Compare { Scalar::Bool } else { R::SCALAR };
    let samples = samples::<T>();
    for &a in &samples {
        for &b in &samples[..if op.arity() == 1 { 1 } else { samples.len() }] {
            let found = op.evaluate(T::SCALAR, to, &[a.bits(), b.bits()][..op.arity()]);
            let wanted = reference(a, b).map(R::bits);
            let same = found == wanted || found.zip(wanted).is_some_and(|(x, y)| to.same(x, y));
            assert!(
                same,
                "{op:?} of {} {:#x}, {:#x} gives {found:x?}, not {wanted:x?}",
                T::SCALAR,
                a.bits(),
                b.bits()
            );
        }
    }
}

fn total<T: Lane, R: Lane>(op: Arith, reference: impl Fn(T, T) -> R) {
    agrees(op, |a, b| Some(reference(a, b)));
}

fn comparisons<T: Lane + PartialOrd>() {
    total(Arith::Eq, |a: T, b| u8::from(a == b));
    total(Arith::Ne, |a: T, b| u8::from(a != b));
    total(Arith::Lt, |a: T, b| u8::from(a < b));
    total(Arith::Le, |a: T, b| u8::from(a <= b));
}

#[test]
fn integers_behave_as_rusts() {
    macro_rules! check {
        ($($ty:ident $wide:ident),*) => {$(
            total(Arith::Add, $ty::wrapping_add);
            total(Arith::Sub, $ty::wrapping_sub);
            total(Arith::Mul, $ty::wrapping_mul);
            agrees(Arith::Div, |a: $ty, b| (b != 0).then(|| a.wrapping_div(b)));
            agrees(Arith::Rem, |a: $ty, b| (b != 0).then(|| a.wrapping_rem(b)));
            total(Arith::Neg, |a: $ty, _| a.wrapping_neg());
            total(Arith::Abs, |a: $ty, _| a.abs_diff(0));
            total(Arith::Min, $ty::min);
            total(Arith::Max, $ty::max);
            total(Arith::And, |a: $ty, b| a & b);
            total(Arith::Or, |a: $ty, b| a | b);
            total(Arith::Xor, |a: $ty, b| a ^ b);
            total(Arith::Not, |a: $ty, _| !a);
            total(Arith::Shl, |a: $ty, b| a.wrapping_shl(b as u32));
            total(Arith::Shr, |a: $ty, b| a.wrapping_shr(b as u32));
            total(Arith::AddSat, $ty::saturating_add);
            total(Arith::SubSat, $ty::saturating_sub);
            total(Arith::AbsDiff, $ty::abs_diff);
            total(Arith::MulHigh, |a: $ty, b| (($wide::from(a) * $wide::from(b)) >> $ty::BITS) as $ty);
            total(Arith::Popcount, |a: $ty, _| a.count_ones() as $ty);
            total(Arith::LeadingZeros, |a: $ty, _| a.leading_zeros() as $ty);
            total(Arith::TrailingZeros, |a: $ty, _| a.trailing_zeros() as $ty);
            comparisons::<$ty>();
        )*};
    }
    check!(i8 i16, i16 i32, i32 i64, i64 i128, u8 u16, u16 u32, u32 u64, u64 u128);
}

#[test]
fn floats_behave_as_rusts() {
    macro_rules! check {
        ($($ty:ident),*) => {$(
            total(Arith::Add, |a: $ty, b| a + b);
            total(Arith::Sub, |a: $ty, b| a - b);
            total(Arith::Mul, |a: $ty, b| a * b);
            total(Arith::Div, |a: $ty, b| a / b);
            total(Arith::Rem, |a: $ty, b| a % b);
            total(Arith::Neg, |a: $ty, _| -a);
            total(Arith::Abs, |a: $ty, _| a.abs());
            total(Arith::Sqrt, |a: $ty, _| a.sqrt());
            total(Arith::Floor, |a: $ty, _| a.floor());
            total(Arith::Ceil, |a: $ty, _| a.ceil());
            total(Arith::Trunc, |a: $ty, _| a.trunc());
            total(Arith::Round, |a: $ty, _| a.round());
            total(Arith::RoundEven, |a: $ty, _| a.round_ties_even());
            total(Arith::CopySign, $ty::copysign);
            let first_if = |wanted: bool, a: $ty, b: $ty| if a.is_nan() || wanted && !b.is_nan() { a } else { b };
            total(Arith::Min, |a: $ty, b| first_if(a < b || a == b && a.is_sign_negative(), a, b));
            total(Arith::Max, |a: $ty, b| first_if(a > b || a == b && a.is_sign_positive(), a, b));
            comparisons::<$ty>();
            for window in samples::<$ty>().windows(2) {
                let (a, b, scalar) = (window[0], window[1], $ty::SCALAR);
                let found = Arith::Fma.evaluate(scalar, scalar, &[a, b, -a * b].map(Lane::bits)).unwrap();
                assert!(scalar.same(found, a.mul_add(b, -a * b).bits()), "fma of {a} and {b}");
            }
        )*};
    }
    check!(f32, f64);
}

#[test]
fn casts_behave_as_rusts() {
    macro_rules! check {
        ($($from:ident),*) => {$(check!($from to i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);)*};
        ($from:ident to $($to:ident),*) => {$(total(Arith::Cast, |a: $from, _| a as $to);)*};
    }
    check!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
    let just_past_a_tie = (1 << 63) + (1 << 39) + 1;
    assert_eq!(Arith::Cast.evaluate(Scalar::U64, Scalar::F32, &[just_past_a_tie]), Some(0x5f00_0001));
}

#[test]
fn a_bitcast_takes_the_lowest_lane_first() {
    let bitcast = |from, to, lanes: &[u64]| Arith::Bitcast.evaluate_lanes(from, to, &[lanes]).unwrap();
    assert_eq!(bitcast(Scalar::U8, Scalar::U16, &[1, 2, 3, 4]), [0x201, 0x403]);
    assert_eq!(bitcast(Scalar::F64, Scalar::U32, &[1f64.to_bits()]), [0, 0x3ff0_0000]);
}

#[test]
fn what_the_table_claims_of_each_op_is_true() {
    for (&op, scalar) in Arith::BASIC.iter().flat_map(|op| Scalar::ALL.map(|scalar| (op, scalar))) {
        assert_eq!(Arith::from_name(op.name()), Some(op));
        let values = if op.accepts(scalar) { scalar.special_values() } else { Vec::new() };
        let apply = |a, b| op.evaluate(scalar, scalar, &[a, b, a ^ b]).unwrap();
        for (&a, &b) in values.iter().zip(values.iter().rev()) {
            assert!(
                !op.is_commutative() || scalar.same(apply(a, b), apply(b, a)),
                "{op:?} commutes on {scalar}"
            );
            assert!(
                op.identity(scalar).is_none_or(|unit| scalar.same(apply(unit, a), a)),
                "{op:?} on {scalar}"
            );
        }
    }
}
