//! Intervals of real numbers. Each end is rounded outwards only if it is inexact, so one that lands on a power
//! of two stays in its binade.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// Below this, the residual of a product or a quotient may underflow.
const TINY: f64 = 1e-290;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub const ZERO: Bounds = Bounds::point(0.0);
    pub const ONE: Bounds = Bounds::point(1.0);
    pub const UNIT: Bounds = Bounds::new(0.0, 1.0);
    pub const ALL: Bounds = Bounds::around(f64::INFINITY);
    pub const POSITIVE: Bounds = Bounds::new(0.0, f64::INFINITY);
    pub const EMPTY: Bounds = Bounds::new(f64::INFINITY, f64::NEG_INFINITY);

    pub const fn new(low: f64, high: f64) -> Bounds {
        Bounds { low, high }
    }

    pub const fn point(value: f64) -> Bounds {
        Bounds::new(value, value)
    }

    pub const fn around(radius: f64) -> Bounds {
        Bounds::new(-radius, radius)
    }

    pub fn of_integers(low: i128, high: i128) -> Bounds {
        let [below, above] = [low as f64, high as f64];
        Bounds::new(
            if below as i128 > low { below.next_down() } else { below },
            if (above as i128) < high { above.next_up() } else { above },
        )
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn as_point(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn is_within(self, other: Bounds) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// The greatest absolute value.
    pub fn most(self) -> f64 {
        self.high.max(-self.low)
    }

    /// The least absolute value.
    pub fn least(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    pub fn width(self) -> f64 {
        if self.low == self.high { 0.0 } else { sum_up(self.high, -self.low) }
    }

    pub fn middle(self) -> f64 {
        (0.5 * self.low.max(f64::MIN) + 0.5 * self.high.min(f64::MAX)).clamp(self.low, self.high)
    }

    pub fn hull(self, other: Bounds) -> Bounds {
        Bounds::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Bounds) -> Bounds {
        Bounds::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn widened(self, radius: f64) -> Bounds {
        if radius == 0.0 { self } else { self + Bounds::around(radius) }
    }

    pub fn abs(self) -> Bounds {
        Bounds::new(self.least(), self.most())
    }

    pub fn squared(self) -> Bounds {
        self.abs() * self.abs()
    }

    /// Of the part that is not negative.
    pub fn sqrt(self) -> Bounds {
        let root = |value: f64, outwards: fn(f64) -> f64| {
            let root = value.max(0.0).sqrt();
            let is_exact =
                root == 0.0 || root.is_infinite() || value > TINY && root.mul_add(root, -value) == 0.0;
            if is_exact { root } else { outwards(root) }
        };
        Bounds::new(root(self.low, f64::next_down), root(self.high, f64::next_up))
    }

    /// The greatest distance from a number in one to a number in the other.
    pub fn distance(self, other: Bounds) -> f64 {
        if self.as_point().is_some() && self == other { 0.0 } else { (self - other).most() }
    }
}

impl Neg for Bounds {
    type Output = Bounds;

    fn neg(self) -> Bounds {
        Bounds::new(-self.high, -self.low)
    }
}

impl Add for Bounds {
    type Output = Bounds;

    fn add(self, other: Bounds) -> Bounds {
        Bounds::new(-sum_up(-self.low, -other.low), sum_up(self.high, other.high))
    }
}

impl Sub for Bounds {
    type Output = Bounds;

    fn sub(self, other: Bounds) -> Bounds {
        self + -other
    }
}

impl Mul for Bounds {
    type Output = Bounds;

    fn mul(self, other: Bounds) -> Bounds {
        let highest = |a: Bounds, b: Bounds| match (a.low >= 0.0, a.high <= 0.0) {
            (true, _) => product_up(if b.high >= 0.0 { a.high } else { a.low }, b.high),
            (_, true) => product_up(if b.low <= 0.0 { a.low } else { a.high }, b.low),
            _ => product_up(a.low, b.low).max(product_up(a.high, b.high)),
        };
        Bounds::new(-highest(self, -other), highest(self, other))
    }
}

impl Div for Bounds {
    type Output = Bounds;

    fn div(self, other: Bounds) -> Bounds {
        let highest = |a: Bounds, b: Bounds| quotient_up(a.high, if a.high >= 0.0 { b.low } else { b.high });
        match (other.low >= 0.0, other.high <= 0.0) {
            (true, false) => Bounds::new(-highest(-self, other.abs()), highest(self, other.abs())),
            (false, true) => -self / -other,
            _ => Bounds::ALL,
        }
    }
}

/// A sum, rounded up.
pub fn sum_up(a: f64, b: f64) -> f64 {
    let sum = a + b;
    if !sum.is_finite() {
        return beyond(sum, a, b);
    }
    raised(sum, sum_residual(a, b) > 0.0)
}

/// The next float up from one that is finite and not 0, if it is too low. A branch here would be guessed wrong half the time.
fn raised(value: f64, is_low: bool) -> f64 {
    let bits = value.to_bits() as i64;
    f64::from_bits((bits + i64::from(is_low) * (bits >> 63 | 1)) as u64)
}

/// `a + b` less its nearest `f64`.
pub fn sum_residual(a: f64, b: f64) -> f64 {
    let (large, small) = if a.abs() >= b.abs() { (a, b) } else { (b, a) };
    small - ((a + b) - large)
}

/// A product, rounded up. Zero times anything is zero.
pub fn product_up(a: f64, b: f64) -> f64 {
    let product = a * b;
    if a == 0.0 || b == 0.0 {
        0.0
    } else if !product.is_finite() {
        beyond(product, a, b)
    } else if product.abs() < TINY {
        tiny_up(product)
    } else {
        raised(product, a.mul_add(b, -product) > 0.0)
    }
}

/// A quotient by what is not negative, rounded up. Zero over anything is zero.
pub fn quotient_up(a: f64, b: f64) -> f64 {
    let quotient = a / b.abs();
    if a == 0.0 {
        0.0
    } else if !quotient.is_finite() {
        beyond(quotient, a, 1.0 / b)
    } else if quotient.abs().min(a.abs()) < TINY {
        tiny_up(quotient)
    } else {
        raised(quotient, quotient.mul_add(b, -a) < 0.0)
    }
}

/// What has underflowed keeps its sign.
fn tiny_up(value: f64) -> f64 {
    if value.is_sign_negative() { value.next_up().min(0.0) } else { value.next_up() }
}

/// An upper bound for a result that is not finite.
fn beyond(result: f64, a: f64, b: f64) -> f64 {
    match result {
        f64::NEG_INFINITY if a.is_finite() && b.is_finite() => f64::MIN,
        f64::NEG_INFINITY => result,
        _ => f64::INFINITY,
    }
}

/// The sum of the products of some pairs, rounded up.
pub fn dot_up<const N: usize>(pairs: [(f64, f64); N]) -> f64 {
    pairs.into_iter().fold(0.0, |sum, (a, b)| sum_up(sum, product_up(a, b)))
}

/// `(1 + a)(1 + b) - 1`, for two relative errors.
pub fn compounded(a: f64, b: f64) -> f64 {
    sum_up(sum_up(a, b), product_up(a, b))
}
