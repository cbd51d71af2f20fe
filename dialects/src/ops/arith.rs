//! Ops that act lane by lane, on scalars and vectors alike: one table of names, types and meanings.

use std::cmp::Ordering;

use super::binades;
use super::estimates::{self, Estimate};
use crate::{FpModel, Scalar};

/// How an op's operand and result types relate. All have the same number of lanes.
///
/// A *mask* is a `bool`, or a vector of them. Once vectors are split for a target with no mask
/// registers, it is a signed integer vector as wide as the data, each lane zero or all ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArithShape {
    /// This many operands and the result, all of one type.
    Same(usize),
    /// Two operands of one type give a mask.
    Compare,
    /// A mask and two operands of the result's type.
    Select,
    /// One operand of any type gives any type.
    Convert,
}

type OnIntegers = fn([i128; 3], Scalar) -> i128;

/// What an op does to floats.
#[derive(Clone, Copy)]
enum OnFloats {
    Undefined,
    /// Computed in `f64`, which has enough digits that rounding again to a narrower type is harmless.
    Rounded(fn([f64; 3]) -> f64),
    Test(fn([f64; 3]) -> bool),
    Bits(fn([u64; 3], Scalar) -> u64),
    /// Written in nc, for `f32` and `f64`. See [`MathLibrary`](crate::MathLibrary).
    Math,
}

struct Row {
    name: &'static str,
    shape: ArithShape,
    /// The first two operands may swap.
    commutative: bool,
    on_bools: bool,
    /// The only types that it takes, unless this is empty.
    only: &'static [Scalar],
    integers: Option<OnIntegers>,
    floats: OnFloats,
}

const fn row(name: &'static str, shape: ArithShape) -> Row {
    Row {
        name,
        shape,
        commutative: false,
        on_bools: false,
        only: &[],
        integers: None,
        floats: OnFloats::Undefined,
    }
}

const fn math(name: &'static str, operands: usize) -> Row {
    Row { floats: OnFloats::Math, ..row(name, Same(operands)) }
}

impl Row {
    const fn commutative(self) -> Row {
        Row { commutative: true, ..self }
    }

    const fn only(self, only: &'static [Scalar]) -> Row {
        Row { only, ..self }
    }

    const fn integers(self, meaning: OnIntegers) -> Row {
        Row { integers: Some(meaning), ..self }
    }

    const fn integers_and_bools(self, meaning: OnIntegers) -> Row {
        Row { on_bools: true, ..self.integers(meaning) }
    }

    const fn floats(self, meaning: fn([f64; 3]) -> f64) -> Row {
        Row { floats: OnFloats::Rounded(meaning), ..self }
    }

    const fn float_test(self, meaning: fn([f64; 3]) -> bool) -> Row {
        Row { floats: OnFloats::Test(meaning), ..self }
    }

    const fn float_bits(self, meaning: fn([u64; 3], Scalar) -> u64) -> Row {
        Row { floats: OnFloats::Bits(meaning), ..self }
    }
}

macro_rules! arith_ops {
    ($($(#[$doc:meta])* $op:ident = $row:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Arith {
            $($(#[$doc])* $op,)*
        }

        impl Arith {
            pub const ALL: &[Arith] = &[$(Arith::$op,)*];
        }

        static ROWS: &[Row] = &[$($row,)*];
    };
}

use ArithShape::{Compare, Convert, Same};

arith_ops! {
    Add = row("add", Same(2)).commutative().integers(|[a, b, _], _| a + b).floats(|[a, b, _]| a + b);
    Sub = row("sub", Same(2)).integers(|[a, b, _], _| a - b).floats(|[a, b, _]| a - b);
    Mul = row("mul", Same(2)).commutative().integers(|[a, b, _], _| a.wrapping_mul(b)).floats(|[a, b, _]| a * b);
    /// Integers truncate, and `MIN / -1` wraps. No lane of an integer divisor may be zero.
    Div = row("div", Same(2)).integers(|[a, b, _], _| a / b).floats(|[a, b, _]| a / b);
    /// What `Div` leaves; on floats, C's `fmod`.
    Rem = row("rem", Same(2)).integers(|[a, b, _], _| a % b).floats(|[a, b, _]| a % b);
    Neg = row("neg", Same(1)).integers(|[a, ..], _| -a).float_bits(|[a, ..], ty| a ^ ty.sign_bit());
    Abs = row("abs", Same(1)).integers(|[a, ..], _| a.abs()).float_bits(|[a, ..], ty| a & !ty.sign_bit());
    /// A NaN wins, and -0 is below +0.
    Min = row("min", Same(2)).commutative().integers(|[a, b, _], _| a.min(b)).floats(|[a, b, _]| minimum(a, b));
    Max = row("max", Same(2)).commutative().integers(|[a, b, _], _| a.max(b)).floats(|[a, b, _]| -minimum(-a, -b));
    Sqrt = row("sqrt", Same(1)).floats(|[a, ..]| a.sqrt());
    /// `a * b + c`, rounded once.
    Fma = row("fma", Same(3)).commutative().float_bits(fused_multiply_add);
    Floor = row("floor", Same(1)).floats(|[a, ..]| a.floor());
    Ceil = row("ceil", Same(1)).floats(|[a, ..]| a.ceil());
    Trunc = row("trunc", Same(1)).floats(|[a, ..]| a.trunc());
    /// Halves go away from zero.
    Round = row("round", Same(1)).floats(|[a, ..]| a.round());
    RoundEven = row("round_even", Same(1)).floats(|[a, ..]| a.round_ties_even());
    CopySign = row("copysign", Same(2)).float_bits(|[a, b, _], ty| a & !ty.sign_bit() | b & ty.sign_bit());
    /// Its operand, which nothing reorders or fuses with its users. `legalise` drops it.
    Fence = row("fence", Same(1)).float_bits(|[a, ..], _| a);
    /// Its operand, which is computed by this point even if nothing uses it. Nothing sees through it, so what is
    /// computed from it comes after this point. It takes no instruction.
    Pin = row("pin", Same(1)).integers(|[a, ..], _| a).float_bits(|[a, ..], _| a);
    /// `a * 2^floor(b)`, rounded once. The result is junk unless [`can_scale`](crate::can_scale) holds.
    Scale = row("scale", Same(2)).float_bits(binades::scale);
    /// `floor(log2(abs(a)))`, as a float.
    Exponent = row("exponent", Same(1)).floats(binades::exponent);
    /// `a / 2^exponent(a)`. Zeros and infinity give 1 with their sign, and what is below zero gives NaN.
    Mantissa = row("mantissa", Same(1)).floats(binades::mantissa);
    And = row("and", Same(2)).commutative().integers_and_bools(|[a, b, _], _| a & b);
    Or = row("or", Same(2)).commutative().integers_and_bools(|[a, b, _], _| a | b);
    Xor = row("xor", Same(2)).commutative().integers_and_bools(|[a, b, _], _| a ^ b);
    Not = row("not", Same(1)).integers_and_bools(|[a, ..], _| !a);
    /// The count is taken modulo the width.
    Shl = row("shl", Same(2)).integers(|[a, b, _], ty| a << shift_count(b, ty));
    /// Arithmetic on signed types. The count is taken modulo the width.
    Shr = row("shr", Same(2)).integers(|[a, b, _], ty| a >> shift_count(b, ty));
    AddSat = row("add_sat", Same(2)).commutative().integers(|[a, b, _], ty| saturate(a + b, ty));
    SubSat = row("sub_sat", Same(2)).integers(|[a, b, _], ty| saturate(a - b, ty));
    /// The bits of the unsigned distance, in the operands' type.
    AbsDiff = row("abs_diff", Same(2)).commutative().integers(|[a, b, _], _| (a - b).abs());
    MulHigh = row("mul_high", Same(2)).commutative().integers(|[a, b, _], ty| a.wrapping_mul(b) >> ty.bits());
    /// The whole product of the low halves of the operands, which are signed if the type is. Wide vector
    /// products are put together from it, since `pmuludq` and `umull` are all that many processors have.
    MulHalves = row("mul_halves", Same(2)).commutative().integers(|[a, b, _], ty| low_half(a, ty) * low_half(b, ty));
    /// Half the sum, rounded up. The sum does not wrap.
    Average = row("average", Same(2)).commutative().integers(|[a, b, _], _| (a + b + 1) >> 1);
    /// The product of two Q15 fractions, with halves rounded up. `MIN * MIN` wraps.
    MulRound = row("mul_round", Same(2)).commutative().only(&[Scalar::I16]).integers(|[a, b, _], _| (a * b + (1 << 14)) >> 15);
    /// The sum of the two halves of a lane, which are signed if the type is.
    AddPairs = row("add_pairs", Same(1)).integers(|[a, ..], ty| low_half(a, ty) + (a >> (ty.bits() / 2)));
    /// The product of the low halves plus that of the high halves.
    DotPairs = row("dot_pairs", Same(2)).commutative().only(&[Scalar::I32])
        .integers(|[a, b, _], ty| low_half(a, ty) * low_half(b, ty) + (a >> 16) * (b >> 16));
    /// The sum of the products of the unsigned bytes of `a` with the signed bytes of `b`, saturated.
    DotBytes = row("dot_bytes", Same(2)).only(&[Scalar::I16, Scalar::I32])
        .integers(|[a, b, _], ty| saturate(over_bytes(a, b, ty, |a, b| i128::from(a) * i128::from(b as i8)), ty));
    /// The sum of the distances between the unsigned bytes of `a` and those of `b`.
    SumDistances = row("sum_distances", Same(2)).commutative().only(&[Scalar::U64])
        .integers(|[a, b, _], ty| over_bytes(a, b, ty, |a, b| a.abs_diff(b).into()));
    Popcount = row("popcount", Same(1)).integers(|[a, ..], ty| ty.wrap(a).count_ones().into());
    LeadingZeros = row("leading_zeros", Same(1))
        .integers(|[a, ..], ty| (ty.wrap(a).leading_zeros() + ty.bits() - 64).into());
    TrailingZeros = row("trailing_zeros", Same(1))
        .integers(|[a, ..], ty| ty.wrap(a).trailing_zeros().min(ty.bits()).into());
    Eq = row("eq", Compare).commutative().integers(|[a, b, _], _| (a == b).into()).float_test(|[a, b, _]| a == b);
    /// The only comparison that is true of a NaN.
    Ne = row("ne", Compare).commutative().integers(|[a, b, _], _| (a != b).into()).float_test(|[a, b, _]| a != b);
    Lt = row("lt", Compare).integers(|[a, b, _], _| (a < b).into()).float_test(|[a, b, _]| a < b);
    Le = row("le", Compare).integers(|[a, b, _], _| (a <= b).into()).float_test(|[a, b, _]| a <= b);
    Select = row("select", ArithShape::Select);
    /// Rust's `as`. Nothing casts to `bool`, and `bool` casts only to integers.
    Cast = row("cast", Convert);
    /// The same bits as another type of the same size, lowest lane first. It is the one op here that
    /// may change the number of lanes. Not for `bool`.
    Bitcast = row("bitcast", Convert);
    /// From the bits of an `f16`, in a `u16`, to `f32`. Targets have no other op on 16-bit floats.
    FromF16 = row("from_f16", Convert);
    /// From `f32` to the bits of the nearest `f16`, in a `u16`.
    ToF16 = row("to_f16", Convert);
    /// `1 / a` and `1 / sqrt(a)`, to this many binary digits. See [`Estimate`].
    Reciprocal14 = row("reciprocal_14", Same(1)).float_bits(estimates::evaluate::<0>);
    InverseRoot14 = row("inverse_root_14", Same(1)).float_bits(estimates::evaluate::<1>);
    Reciprocal11 = row("reciprocal_11", Same(1)).float_bits(estimates::evaluate::<2>);
    InverseRoot11 = row("inverse_root_11", Same(1)).float_bits(estimates::evaluate::<3>);
    Reciprocal8 = row("reciprocal_8", Same(1)).float_bits(estimates::evaluate::<4>);
    InverseRoot8 = row("inverse_root_8", Same(1)).float_bits(estimates::evaluate::<5>);
    /// Its operand, a `bool` that is seldom true. The math functions mark their slow paths with it.
    Rarely = row("rarely", Same(1)).integers_and_bools(|[a, ..], _| a);
    /// To `i32`, towards zero. A NaN, and whatever is out of range, gives the lowest `i32`. No strict op becomes one.
    Chop = row("chop", Convert).only(&[Scalar::F32, Scalar::F64]);
    // The math functions come last.
    Exp = math("exp", 1);
    Exp2 = math("exp2", 1);
    Expm1 = math("expm1", 1);
    Log = math("log", 1);
    Log2 = math("log2", 1);
    Log10 = math("log10", 1);
    Log1p = math("log1p", 1);
    Pow = math("pow", 2);
    Cbrt = math("cbrt", 1);
    Hypot = math("hypot", 2);
    Sin = math("sin", 1);
    Cos = math("cos", 1);
    Tan = math("tan", 1);
    SinPi = math("sinpi", 1);
    CosPi = math("cospi", 1);
    Asin = math("asin", 1);
    Acos = math("acos", 1);
    Atan = math("atan", 1);
    Atan2 = math("atan2", 2);
    Sinh = math("sinh", 1);
    Cosh = math("cosh", 1);
    Tanh = math("tanh", 1);
    Erf = math("erf", 1);
}

/// A pattern that matches the op of each [`Estimate`].
#[macro_export]
macro_rules! estimate_ops {
    () => {
        $crate::Arith::Reciprocal14
            | $crate::Arith::InverseRoot14
            | $crate::Arith::Reciprocal11
            | $crate::Arith::InverseRoot11
            | $crate::Arith::Reciprocal8
            | $crate::Arith::InverseRoot8
    };
}

/// A pattern that matches each of [`Arith::MATH`].
#[macro_export]
macro_rules! math_ops {
    () => {
        $crate::Arith::Exp
            | $crate::Arith::Exp2
            | $crate::Arith::Expm1
            | $crate::Arith::Log
            | $crate::Arith::Log2
            | $crate::Arith::Log10
            | $crate::Arith::Log1p
            | $crate::Arith::Pow
            | $crate::Arith::Cbrt
            | $crate::Arith::Hypot
            | $crate::Arith::Sin
            | $crate::Arith::Cos
            | $crate::Arith::Tan
            | $crate::Arith::SinPi
            | $crate::Arith::CosPi
            | $crate::Arith::Asin
            | $crate::Arith::Acos
            | $crate::Arith::Atan
            | $crate::Arith::Atan2
            | $crate::Arith::Sinh
            | $crate::Arith::Cosh
            | $crate::Arith::Tanh
            | $crate::Arith::Erf
    };
}

impl Arith {
    /// The ops that a target has, or that expand into those that it has. An estimate is not among them.
    pub const BASIC: &[Arith] = Arith::ALL.split_at(Arith::Reciprocal14 as usize).0;
    /// The ops that last only until loops are scheduled.
    pub const MATH: &[Arith] = Arith::ALL.split_at(Arith::Exp as usize).1;

    /// The basic ops that only the math functions use.
    pub const BINADES: &[Arith] = &[Arith::Scale, Arith::Exponent, Arith::Mantissa];

    pub fn is_math(self) -> bool {
        matches!(self.row().floats, OnFloats::Math)
    }

    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn from_name(name: &str) -> Option<Arith> {
        Arith::ALL.iter().copied().find(|op| op.name() == name)
    }

    pub fn shape(self) -> ArithShape {
        self.row().shape
    }

    pub fn arity(self) -> usize {
        match self.shape() {
            Same(count) => count,
            Compare => 2,
            ArithShape::Select => 3,
            Convert => 1,
        }
    }

    /// Whether the first two operands may swap.
    pub fn is_commutative(self) -> bool {
        self.row().commutative
    }

    /// The types of the operand and the result, for a conversion that has only one of each.
    pub fn fixed_types(self) -> Option<(Scalar, Scalar)> {
        let halves =
            [(Arith::FromF16, (Scalar::U16, Scalar::F32)), (Arith::ToF16, (Scalar::F32, Scalar::U16))];
        halves.into_iter().find(|&(op, _)| op == self).map(|(_, types)| types)
    }

    /// Whether the op is defined when its last operand has this type.
    pub fn accepts(self, scalar: Scalar) -> bool {
        let row = self.row();
        match row.shape {
            _ if !row.only.is_empty() => row.only.contains(&scalar),
            _ if scalar.is_fixed() => self.accepts_fixed(),
            ArithShape::Select | Convert => self.fixed_types().is_none_or(|(from, _)| from == scalar),
            Same(_) if self.is_math() || Arith::BINADES.contains(&self) || Estimate::of(self).is_some() => {
                matches!(scalar, Scalar::F32 | Scalar::F64)
            }
            Same(_) | Compare if scalar.is_float() => !matches!(row.floats, OnFloats::Undefined),
            Same(_) | Compare => row.integers.is_some() && (scalar != Scalar::Bool || row.on_bools),
        }
    }

    /// One lane of the result, where `from` is the type of the last operand and `to` that of the
    /// result. `None` for an integer division by zero, and for a math op. Of the fixed-point ops, it has only conversions.
    pub fn evaluate(self, from: Scalar, to: Scalar, operands: &[u64]) -> Option<u64> {
        let row = self.row();
        let bits: [u64; 3] = std::array::from_fn(|k| operands.get(k).copied().unwrap_or(0));
        let mask = |truth: bool| if truth { to.all_ones() } else { 0 };
        Some(match row.shape {
            Convert if from.is_fixed() || to.is_fixed() => {
                self.evaluate_fixed(&[(from, bits[0])], to, FpModel::CONSISTENT)
            }
            ArithShape::Select => bits[if bits[0] != 0 { 1 } else { 2 }],
            Convert if self == Arith::Bitcast => bits[0],
            Convert if self == Arith::FromF16 => cast(bits[0], Scalar::F16, to),
            Convert if self == Arith::ToF16 => cast(bits[0], from, Scalar::F16),
            Convert if self == Arith::Chop && from.to_float(bits[0]) < to.sign_bit() as f64 => {
                cast(bits[0], from, to)
            }
            Convert if self == Arith::Chop => to.sign_bit(),
            Convert => cast(bits[0], from, to),
            Same(_) | Compare if from.is_float() => match row.floats {
                OnFloats::Rounded(meaning) => to.round(meaning(bits.map(|lane| from.to_float(lane)))),
                OnFloats::Test(meaning) => mask(meaning(bits.map(|lane| from.to_float(lane)))),
                OnFloats::Bits(meaning) => meaning(bits, from),
                OnFloats::Undefined | OnFloats::Math => return None,
            },
            Same(_) if matches!(self, Arith::Div | Arith::Rem) && bits[1] == 0 => return None,
            Same(_) => to.wrap(row.integers?(bits.map(|lane| from.to_integer(lane)), from)),
            Compare => mask(row.integers?(bits.map(|lane| from.to_integer(lane)), from) != 0),
        })
    }

    /// Every lane of the result, given every lane of each operand. Otherwise as [`Arith::evaluate`].
    pub fn evaluate_lanes(self, from: Scalar, to: Scalar, operands: &[&[u64]]) -> Option<Vec<u64>> {
        if self == Arith::Bitcast {
            let bytes_of = |lane: &u64| lane.to_le_bytes().into_iter().take(from.bytes() as usize);
            let bytes: Vec<u8> = operands[0].iter().flat_map(bytes_of).collect();
            let join = |bytes: &[u8]| bytes.iter().rev().fold(0, |lane, &byte| lane << 8 | u64::from(byte));
            return Some(bytes.chunks(to.bytes() as usize).map(join).collect());
        }
        let lane =
            |k: usize| -> [u64; 3] { std::array::from_fn(|n| operands.get(n).map_or(0, |lanes| lanes[k])) };
        (0..operands[0].len()).map(|k| self.evaluate(from, to, &lane(k))).collect()
    }

    /// The bits `e` for which `op(e, x)` is exactly `x`, for the ops that can reduce an array.
    pub fn identity(self, scalar: Scalar) -> Option<u64> {
        let pick = |float: f64, integer: i128| {
            Some(if scalar.is_float() { scalar.round(float) } else { scalar.wrap(integer) })
        };
        let (lowest, highest) = scalar.integer_range();
        match self {
            Arith::Add => pick(-0.0, 0),
            Arith::Mul => pick(1.0, 1),
            Arith::Min => pick(f64::INFINITY, highest),
            Arith::Max => pick(f64::NEG_INFINITY, lowest),
            Arith::And => Some(scalar.all_ones()),
            Arith::Or | Arith::Xor => Some(0),
            _ => None,
        }
    }
}

fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::min_by(a, b, f64::total_cmp) }
}

fn fused_multiply_add(operands: [u64; 3], ty: Scalar) -> u64 {
    let [a, b, c] = operands.map(|bits| ty.to_float(bits));
    match ty {
        Scalar::F32 => ty.round((a as f32).mul_add(b as f32, c as f32).into()),
        Scalar::F64 => ty.round(a.mul_add(b, c)),
        _ => {
            // The product is exact, and the error of the sum says on which side of it the truth lies.
            let sum = a * b + c;
            let (large, small) = if (a * b).abs() > c.abs() { (a * b, c) } else { (c, a * b) };
            ty.round_beside(sum, || small.partial_cmp(&(sum - large)).unwrap_or(Ordering::Equal))
        }
    }
}

fn shift_count(count: i128, ty: Scalar) -> u32 {
    count as u32 & (ty.bits() - 1)
}

fn low_half(value: i128, ty: Scalar) -> i128 {
    let half = ty.bits() / 2;
    ty.to_integer(ty.wrap(value << half)) >> half
}

fn over_bytes(a: i128, b: i128, ty: Scalar, term: fn(u8, u8) -> i128) -> i128 {
    (0..ty.bytes()).map(|byte| term((a >> (8 * byte)) as u8, (b >> (8 * byte)) as u8)).sum()
}

pub(super) fn saturate(value: i128, ty: Scalar) -> i128 {
    let (lowest, highest) = ty.integer_range();
    value.clamp(lowest, highest)
}

fn cast(bits: u64, from: Scalar, to: Scalar) -> u64 {
    match (from.is_float(), to.is_float()) {
        (true, true) => to.round(from.to_float(bits)),
        (true, false) => to.wrap(saturate(from.to_float(bits) as i128, to)),
        (false, true) => to.round_integer(from.to_integer(bits)),
        (false, false) => to.wrap(from.to_integer(bits)),
    }
}
