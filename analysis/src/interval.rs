//! Ranges of integers.

use nc_dialects::Scalar;

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    /// Stands for every integer, even those beyond its ends.
    pub const UNBOUNDED: Interval = Interval { low: -i128::MAX, high: i128::MAX };

    pub(crate) const EMPTY: Interval = Interval { low: 1, high: 0 };

    /// Within this, no sum of a few indices and offsets wraps.
    pub const MODEST: Interval = Interval::new(-1 << 60, 1 << 60);

    pub const fn new(low: i128, high: i128) -> Interval {
        Interval { low, high }
    }

    pub fn point(value: i128) -> Interval {
        Interval::new(value, value)
    }

    /// Every value of an integer type or `bool`.
    pub fn of(scalar: Scalar) -> Interval {
        let (low, high) = scalar.integer_range();
        Interval { low, high }
    }

    pub fn as_point(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_within(self, other: Interval) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub(crate) fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn hull(self, other: Interval) -> Interval {
        Interval::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub(crate) fn intersection(self, other: Interval) -> Interval {
        Interval::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn negated(self) -> Interval {
        Interval::new(-self.high, -self.low)
    }

    pub fn abs(self) -> Interval {
        if self.is_empty() {
            self
        } else {
            Interval::new(self.low.max(-self.high).max(0), self.high.max(-self.low))
        }
    }

    pub fn plus(self, other: Interval) -> Option<Interval> {
        Some(Interval::new(self.low.checked_add(other.low)?, self.high.checked_add(other.high)?))
    }

    pub fn times(self, other: Interval) -> Option<Interval> {
        let scaled = |factor: i128| {
            let (a, b) = (self.low.checked_mul(factor)?, self.high.checked_mul(factor)?);
            Some(Interval::new(a.min(b), a.max(b)))
        };
        Some(scaled(other.low)?.hull(scaled(other.high)?))
    }
}
