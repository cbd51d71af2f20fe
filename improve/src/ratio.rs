//! Small exact fractions. An operation that would overflow gives `None`.

use nc_analysis::gcd;

/// In lowest terms, with a positive denominator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ratio {
    pub numerator: i128,
    pub denominator: i128,
}

impl Ratio {
    pub const ZERO: Ratio = Ratio::whole(0);
    pub const ONE: Ratio = Ratio::whole(1);
    pub const HALF: Ratio = Ratio { numerator: 1, denominator: 2 };

    pub const fn whole(numerator: i128) -> Ratio {
        Ratio { numerator, denominator: 1 }
    }

    pub fn new(numerator: i128, denominator: i128) -> Option<Ratio> {
        if denominator == 0 || numerator == i128::MIN || denominator == i128::MIN {
            return None;
        }
        let common = gcd(numerator, denominator) * denominator.signum();
        Some(Ratio { numerator: numerator / common, denominator: denominator / common })
    }

    /// Reads a decimal literal, or `p/q`.
    pub fn parse(text: &str) -> Option<Ratio> {
        if let Some((numerator, denominator)) = text.split_once('/') {
            return Ratio::new(numerator.parse().ok()?, denominator.parse().ok()?);
        }
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
        Ratio::whole([whole, fraction].concat().parse().ok()?).times(Ratio::whole(10).power(exponent)?)
    }

    pub fn of_float(value: f64) -> Option<Ratio> {
        let shift = (0..64).find(|&shift| libm::scalbn(value, shift).fract() == 0.0 && value.abs() < 1e18)?;
        Ratio::new(libm::scalbn(value, shift) as i128, 1 << shift)
    }

    pub fn plus(self, other: Ratio) -> Option<Ratio> {
        let common = gcd(self.denominator, other.denominator);
        let [mine, theirs] = [self.denominator / common, other.denominator / common];
        let sum = self.numerator.checked_mul(theirs)?.checked_add(other.numerator.checked_mul(mine)?)?;
        Ratio::new(sum, self.denominator.checked_mul(theirs)?)
    }

    pub fn times(self, other: Ratio) -> Option<Ratio> {
        Ratio::new(
            self.numerator.checked_mul(other.numerator)?,
            self.denominator.checked_mul(other.denominator)?,
        )
    }

    pub fn power(self, exponent: i32) -> Option<Ratio> {
        let [above, below] =
            [self.numerator, self.denominator].map(|part| part.checked_pow(exponent.unsigned_abs()));
        if exponent < 0 { Ratio::new(below?, above?) } else { Ratio::new(above?, below?) }
    }

    pub fn negated(self) -> Ratio {
        Ratio { numerator: -self.numerator, ..self }
    }

    pub fn abs(self) -> Ratio {
        Ratio { numerator: self.numerator.abs(), ..self }
    }

    pub fn is_negative(self) -> bool {
        self.numerator < 0
    }

    pub fn integer(self) -> Option<i32> {
        self.numerator.try_into().ok().filter(|_| self.denominator == 1)
    }

    pub fn to_f64(self) -> f64 {
        self.numerator as f64 / self.denominator as f64
    }

    /// A short literal that is exactly this number, if there is one.
    pub fn decimal(self) -> Option<String> {
        Some(format!("{:?}", self.to_f64())).filter(|text| Ratio::parse(text) == Some(self))
    }
}
