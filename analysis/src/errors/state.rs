//! What is known of one value: as the source gives it in real numbers, as the code computes it, and the gap.

use nc_dialects::{Scalar, two_to};

use super::bounds::{Bounds, product_up, quotient_up, sum_up};

/// An integer is a value like any other, and a `bool` is 0 or 1. They have an error if rounding can change them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct State {
    /// Empty in code that never runs.
    pub exact: Bounds,
    pub computed: Bounds,
    /// The computed value may be a NaN, or an infinity that is not the exact value.
    pub is_wild: bool,
    /// A bound on their distance, which is infinite if there is none.
    pub error: f64,
    pub mixed: Mixed,
    /// The computed value is a multiple of this power of two, unless that is 0.
    pub grain: f64,
    pub parts: Parts,
}

/// An error of at most `relative * |exact| + floor`. The floor is what underflow leaves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mixed {
    pub relative: f64,
    pub floor: f64,
}

/// The sum, or the product, that a value is the root of, as far as its terms may be taken in any order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parts {
    pub terms: f64,
    /// The sum of their sizes, and the hull of their signs.
    pub mass: f64,
    pub signs: Bounds,
    pub factors: f64,
    /// The greatest product of any of those.
    pub reach: f64,
}

impl Mixed {
    pub const fn absolute(floor: f64) -> Mixed {
        Mixed { relative: 0.0, floor }
    }

    pub fn at(self, size: f64) -> f64 {
        sum_up(product_up(self.relative, size), self.floor)
    }

    /// As a relative error alone, for values that are at least this large.
    pub fn above(self, least: f64) -> f64 {
        sum_up(self.relative, quotient_up(self.floor, least))
    }

    pub fn join(self, other: Mixed) -> Mixed {
        Mixed { relative: self.relative.max(other.relative), floor: self.floor.max(other.floor) }
    }
}

impl Parts {
    pub const NONE: Parts = Parts { terms: 0.0, mass: 0.0, signs: Bounds::ZERO, factors: 0.0, reach: 1.0 };

    pub fn alone(computed: Bounds) -> Parts {
        let signs = Bounds::new(-f64::from(computed.low < 0.0), f64::from(computed.high > 0.0));
        Parts { terms: 1.0, mass: computed.most(), signs, factors: 1.0, reach: computed.most().max(1.0) }
    }

    pub fn join(self, other: Parts) -> Parts {
        Parts {
            terms: self.terms.max(other.terms),
            mass: self.mass.max(other.mass),
            signs: self.signs.hull(other.signs),
            factors: self.factors.max(other.factors),
            reach: self.reach.max(other.reach),
        }
    }
}

impl State {
    pub const DEAD: State = State {
        exact: Bounds::EMPTY,
        computed: Bounds::EMPTY,
        is_wild: false,
        error: 0.0,
        mixed: Mixed::absolute(0.0),
        grain: f64::INFINITY,
        parts: Parts::NONE,
    };

    /// A value of some type that has no error.
    pub fn exactly(range: Bounds, scalar: Scalar) -> State {
        let grain = range.as_point().filter(|value| value.is_finite()).map_or(0.0, lowest_bit);
        State { exact: range, computed: range, grain, parts: Parts::alone(range), ..State::DEAD }
            .in_type(scalar)
    }

    /// A value of which nothing is known.
    pub fn unbounded() -> State {
        State { is_wild: true, ..State::exactly(Bounds::ALL, Scalar::F64) }.with_error(f64::INFINITY)
    }

    pub fn with_error(self, error: f64) -> State {
        State { error, mixed: Mixed::absolute(error), ..self }
    }

    /// One that may be any in its exact range, whichever the computed one is.
    pub fn unrelated(self) -> State {
        self.with_error(if self.is_bounded() { self.exact.distance(self.computed) } else { f64::INFINITY })
    }

    pub fn is_dead(&self) -> bool {
        self.exact.is_empty() || self.computed.is_empty()
    }

    pub fn is_bounded(&self) -> bool {
        self.error < f64::INFINITY
    }

    /// The value, if there is only one and the code has it right.
    pub fn as_known(&self) -> Option<f64> {
        self.exact.as_point().filter(|_| self.error == 0.0)
    }

    /// With the grain that every value of a type has at this size.
    pub fn in_type(self, scalar: Scalar) -> State {
        let own = if scalar.is_real() { spacing(scalar, self.computed.least()) } else { 1.0 };
        State { grain: self.grain.max(own), ..self }
    }

    /// Lets each part narrow the others.
    pub fn tightened(mut self) -> State {
        if self.is_dead() {
            return State::DEAD;
        } else if self.is_wild || !self.is_bounded() {
            return self.with_error(f64::INFINITY);
        }
        self.error = self.error.min(self.mixed.at(self.exact.most())).min(self.exact.distance(self.computed));
        let near = |end: f64| Bounds::point(end).widened(self.error.min(self.mixed.at(end.abs())));
        let reached = match self.mixed.relative < 1.0 && self.exact.most().is_finite() {
            true => near(self.exact.low).hull(near(self.exact.high)),
            false => self.exact.widened(self.error),
        };
        self.computed = self.computed.meet(reached);
        if self.error <= self.mixed.at(self.exact.least()) && self.exact.least() == 0.0 {
            self.mixed = Mixed::absolute(self.error);
        }
        if self.is_dead() { State::DEAD } else { self }
    }

    /// A bound on the error over the size of the exact value.
    pub fn relative_error(&self) -> f64 {
        let least = self.exact.least();
        self.mixed.above(least).min(quotient_up(self.error, least))
    }

    /// The error as mostly relative, if the value is well away from zero.
    pub fn best_mixed(&self) -> Mixed {
        let relative = self.relative_error();
        let is_better = product_up(relative, self.exact.most()) <= 2.0 * self.mixed.at(self.exact.most());
        if is_better || relative < 1e-3 { Mixed { relative, floor: 0.0 } } else { self.mixed }
    }

    pub fn join(self, other: State) -> State {
        State {
            exact: self.exact.hull(other.exact),
            computed: self.computed.hull(other.computed),
            is_wild: self.is_wild || other.is_wild,
            error: self.error.max(other.error),
            mixed: self.mixed.join(other.mixed),
            grain: self.grain.min(other.grain),
            parts: self.parts.join(other.parts),
        }
    }
}

/// The distance between the floats of a type that are about this large, and not less.
pub fn spacing(scalar: Scalar, size: f64) -> f64 {
    if let Some(format) = scalar.fixed() {
        return format.step();
    }
    let exponent = i64::from((size.min(f64::MAX).to_bits() >> 52) as u32 & 0x7ff) - 1023;
    let exponent = exponent.max(1 - i64::from(scalar.highest_exponent())) + 1 - i64::from(scalar.digits());
    if exponent < -1022 { f64::from_bits(1 << (exponent + 1074)) } else { two_to(exponent) }
}

pub fn least_normal(scalar: Scalar) -> f64 {
    if scalar.is_float() { two_to(1 - i64::from(scalar.highest_exponent())) } else { 0.0 }
}

/// The finite values of a type.
pub fn values_of(scalar: Scalar) -> Bounds {
    if scalar.is_float() {
        return Bounds::around(scalar.to_float(scalar.infinity() - 1));
    }
    let (low, high) = scalar.integer_range();
    Bounds::of_integers(low, high) * Bounds::point(two_to(-scalar.fraction()))
}

/// Whether a type holds all of a range. The highest value of 64 bits is no `f64`, so it is rounded down here.
pub fn holds(scalar: Scalar, range: Bounds) -> bool {
    let all = values_of(scalar);
    range.is_within(all) && (scalar.bits() < 64 || scalar.is_float() || range.high < all.high)
}

fn lowest_bit(value: f64) -> f64 {
    let digits = value.to_bits() | 1 << 52;
    if value == 0.0 {
        f64::INFINITY
    } else {
        spacing(Scalar::F64, value.abs()) * (1_u64 << digits.trailing_zeros()) as f64
    }
}
