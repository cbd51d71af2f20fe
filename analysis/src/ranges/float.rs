//! Sets of floating-point values.

use std::fmt;

use nc_dialects::Scalar;
use smallvec::SmallVec;

/// The values that a float may have: for each sign a zero, an interval of finite magnitudes and an infinity,
/// and apart from those a NaN of either sign.
#[derive(Clone, Copy, PartialEq)]
pub struct FloatRange {
    scalar: Scalar,
    nan: bool,
    /// Positive, then negative.
    sides: [Side; 2],
}

/// The magnitudes of one sign.
#[derive(Clone, Copy, PartialEq)]
struct Side {
    zero: bool,
    infinite: bool,
    /// The ends of those that are finite and not zero.
    finite: Option<(f64, f64)>,
}

/// The lowest and highest of some values that have one sign, and are all zero, all infinite, all NaN or none of these.
pub(super) type Piece = [f64; 2];

impl FloatRange {
    pub fn empty(scalar: Scalar) -> FloatRange {
        FloatRange { scalar, nan: false, sides: [Side { zero: false, infinite: false, finite: None }; 2] }
    }

    pub fn anything(scalar: Scalar) -> FloatRange {
        FloatRange::between(scalar, f64::NEG_INFINITY, f64::INFINITY).with_nan(true)
    }

    pub fn point(scalar: Scalar, value: f64) -> FloatRange {
        if value.is_nan() {
            FloatRange::empty(scalar).with_nan(true)
        } else {
            FloatRange::between(scalar, value, value)
        }
    }

    /// From one value of the type to another, both included. Here -0 is below +0.
    pub fn between(scalar: Scalar, low: f64, high: f64) -> FloatRange {
        let side = |low: f64, high: f64| {
            let is_reached = high.is_sign_positive() && low.total_cmp(&high).is_le();
            let (least, most) = (low.max(tiniest(scalar)), high.min(largest(scalar)));
            Side {
                zero: is_reached && low <= 0.0,
                infinite: is_reached && high == f64::INFINITY,
                finite: (least <= most).then_some((least, most)),
            }
        };
        FloatRange { scalar, nan: false, sides: [side(low, high), side(-high, -low)] }
    }

    pub(super) fn subnormals(scalar: Scalar) -> FloatRange {
        let most = scalar.to_float((1 << (scalar.digits() - 1)) - 1);
        FloatRange::between(scalar, tiniest(scalar), most).with_either_sign()
    }

    pub fn scalar(self) -> Scalar {
        self.scalar
    }

    pub fn may_be_nan(self) -> bool {
        self.nan
    }

    pub fn may_be_infinite(self) -> bool {
        self.sides.iter().any(|side| side.infinite)
    }

    /// Whether it is neither infinite nor NaN.
    pub fn is_finite(self) -> bool {
        !self.nan && !self.may_be_infinite()
    }

    pub fn may_be_zero(self) -> bool {
        self.sides.iter().any(|side| side.zero)
    }

    pub fn may_be_subnormal(self) -> bool {
        self.sides.iter().any(|side| side.has_subnormals(self.scalar))
    }

    /// Whether it may be a number with the sign bit set, as -0 is.
    pub fn may_be_negative(self) -> bool {
        !self.sides[1].is_empty()
    }

    /// Whether it may be a number with the sign bit clear, as +0 is.
    pub fn may_be_positive(self) -> bool {
        !self.sides[0].is_empty()
    }

    /// The lowest and highest value but for NaN, if there is any.
    pub fn bounds(self) -> Option<(f64, f64)> {
        let [positive, negative] = self.sides.map(Side::bounds);
        let negative = negative.map(|(least, most)| (-most, -least));
        Some((negative.or(positive)?.0, positive.or(negative)?.1))
    }

    /// The least and greatest magnitude but for NaN, if there is any.
    pub fn magnitudes(self) -> Option<(f64, f64)> {
        self.abs().bounds()
    }

    pub fn contains(self, value: f64) -> bool {
        self.join(FloatRange::point(self.scalar, value)) == self
    }

    pub fn with_nan(self, nan: bool) -> FloatRange {
        FloatRange { nan, ..self }
    }

    /// Without infinities and NaN.
    pub fn finite(self) -> FloatRange {
        self.meet(FloatRange::between(self.scalar, -largest(self.scalar), largest(self.scalar)))
    }

    pub fn without_zero(self) -> FloatRange {
        self.each_side(|side| Side { zero: false, ..side })
    }

    pub(super) fn without_negative_zero(mut self) -> FloatRange {
        self.sides[1].zero = false;
        self
    }

    pub fn negated(self) -> FloatRange {
        FloatRange { sides: [self.sides[1], self.sides[0]], ..self }
    }

    pub fn abs(self) -> FloatRange {
        let [both, _] = self.with_either_sign().sides;
        FloatRange { sides: [both, FloatRange::empty(self.scalar).sides[1]], ..self }
    }

    pub(super) fn with_either_sign(self) -> FloatRange {
        self.join(self.negated())
    }

    /// With the zeros that its subnormals may be flushed to.
    pub(super) fn flushed(self) -> FloatRange {
        self.each_side(|side| Side { zero: side.zero || side.has_subnormals(self.scalar), ..side })
    }

    /// What is in either.
    pub fn join(self, other: FloatRange) -> FloatRange {
        let side = |a: Side, b: Side| Side {
            zero: a.zero || b.zero,
            infinite: a.infinite || b.infinite,
            finite: match (a.finite, b.finite) {
                (Some(a), Some(b)) => Some((a.0.min(b.0), a.1.max(b.1))),
                (a, b) => a.or(b),
            },
        };
        self.pair_sides(other, side).with_nan(self.nan || other.nan)
    }

    /// What is in both.
    pub fn meet(self, other: FloatRange) -> FloatRange {
        let side = |a: Side, b: Side| Side {
            zero: a.zero && b.zero,
            infinite: a.infinite && b.infinite,
            finite: (a.finite.zip(b.finite))
                .map(|(a, b)| (a.0.max(b.0), a.1.min(b.1)))
                .filter(|(least, most)| least <= most),
        };
        self.pair_sides(other, side).with_nan(self.nan && other.nan)
    }

    /// What is in either, with each end that `next` moves taken on to 1 or else to the end of the type.
    pub(super) fn widened(self, next: FloatRange) -> FloatRange {
        self.pair_sides(self.join(next), |old, new| {
            let Some((least, most)) = new.finite else { return new };
            let (old_least, old_most) = old.finite.unwrap_or((f64::INFINITY, 0.0));
            let lower = if least >= 1.0 { 1.0 } else { tiniest(self.scalar) };
            let higher = if most <= 1.0 { 1.0 } else { largest(self.scalar) };
            let finite =
                (if least < old_least { lower } else { least }, if most > old_most { higher } else { most });
            Side { finite: Some(finite), ..new }
        })
        .with_nan(self.nan || next.nan)
    }

    pub(super) fn pieces(self) -> SmallVec<[Piece; 7]> {
        let mut pieces = SmallVec::new();
        for (side, sign) in self.sides.into_iter().zip([1.0, -1.0]) {
            pieces.extend(side.zero.then_some([0.0 * sign; 2]));
            pieces.extend(side.infinite.then_some([f64::INFINITY * sign; 2]));
            pieces.extend(side.finite.map(|(a, b)| if sign > 0.0 { [a, b] } else { [-b, -a] }));
        }
        pieces.extend(self.nan.then_some([f64::NAN; 2]));
        pieces
    }

    fn each_side(self, change: impl Fn(Side) -> Side) -> FloatRange {
        FloatRange { sides: self.sides.map(change), ..self }
    }

    fn pair_sides(self, other: FloatRange, combine: impl Fn(Side, Side) -> Side) -> FloatRange {
        FloatRange { sides: [0, 1].map(|sign| combine(self.sides[sign], other.sides[sign])), ..self }
    }
}

impl Side {
    fn is_empty(self) -> bool {
        !self.zero && !self.infinite && self.finite.is_none()
    }

    fn has_subnormals(self, scalar: Scalar) -> bool {
        self.finite.is_some_and(|(least, _)| least < scalar.to_float(1 << (scalar.digits() - 1)))
    }

    fn bounds(self) -> Option<(f64, f64)> {
        let (zero, infinity) = (self.zero.then_some(0.0), self.infinite.then_some(f64::INFINITY));
        let (least, most) = self.finite.unzip();
        zero.or(least).or(infinity).zip(infinity.or(most).or(zero))
    }
}

impl fmt::Debug for FloatRange {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_set().entries(self.pieces().iter().map(|&[low, high]| low..=high)).finish()
    }
}

fn tiniest(scalar: Scalar) -> f64 {
    scalar.to_float(1)
}

fn largest(scalar: Scalar) -> f64 {
    scalar.to_float(scalar.infinity() - 1)
}

/// The values of a type that are this many steps nearer to zero than `value` and further from it, lowest first.
/// Both keep its sign.
pub(super) fn around(scalar: Scalar, value: f64, steps: u64) -> Piece {
    let bits = scalar.round(value.abs());
    let ends = [bits.saturating_sub(steps), (bits + steps).min(scalar.infinity())];
    let [near, far] = ends.map(|bits| scalar.to_float(bits));
    if value.is_sign_negative() { [-far, -near] } else { [near, far] }
}
