//! Fixed-point formats, and what each op means on them.
//!
//! A result is the exact one, rounded to the nearest value of its format. If that is out of range it saturates, or
//! under [`Provision::Wraps`] keeps its low bits.

use std::fmt;
use std::ops::RangeInclusive;

use dashu_int::ops::{Abs, SquareRoot, UnsignedAbs};
use dashu_int::{IBig, UBig};

use crate::{Arith, ArithShape, FpModel, Provision, Scalar, two_to};

/// An integer that counts steps of `2^-fraction`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fix {
    bits: u8,
    fraction: i8,
    signed: bool,
}

impl Fix {
    /// Within these, each value of each format is a normal `f32`, but for its low digits.
    pub const FRACTIONS: RangeInclusive<i64> = -60..=100;

    /// `whole` counts the sign. Either count may be negative. `None` unless they make 8, 16, 32 or 64 bits.
    pub fn new(whole: i64, fraction: i64, signed: bool) -> Option<Fix> {
        let bits = whole.checked_add(fraction).filter(|bits| [8, 16, 32, 64].contains(bits))?;
        Fix::FRACTIONS.contains(&fraction).then_some(Fix {
            bits: bits as u8,
            fraction: fraction as i8,
            signed,
        })
    }

    pub const fn bits(self) -> u32 {
        self.bits as u32
    }

    pub fn fraction(self) -> i64 {
        self.fraction.into()
    }

    pub fn whole(self) -> i64 {
        i64::from(self.bits) - self.fraction()
    }

    pub fn is_signed(self) -> bool {
        self.signed
    }

    /// The distance between neighbouring values.
    pub fn step(self) -> f64 {
        two_to(-self.fraction())
    }

    /// The format as one word, for IR text and for C: `q13_19`, `uq8_8`, or `qm2_18` for `fix<-2, 18>`.
    pub fn word(self) -> String {
        format!("{}q{}_{}", if self.signed { "" } else { "u" }, self.whole(), self.fraction).replace('-', "m")
    }

    pub(crate) fn from_word(word: &str) -> Option<Fix> {
        let signed = word.strip_prefix('u').unwrap_or(word);
        let (whole, fraction) = signed.strip_prefix('q')?.split_once('_')?;
        let count = |text: &str| text.replace('m', "-").parse().ok();
        Fix::new(count(whole)?, count(fraction)?, signed == word)
    }

    /// The nearest count of steps, with ties to even. It may be out of range, and is 0 for NaN.
    pub fn steps_in(self, value: f64) -> i128 {
        (value * two_to(self.fraction())).round_ties_even() as i128
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}fix<{}, {}>", if self.signed { "" } else { "u" }, self.whole(), self.fraction)
    }
}

impl Scalar {
    pub fn fixed(self) -> Option<Fix> {
        if let Scalar::Fix(format) = self { Some(format) } else { None }
    }

    pub fn is_fixed(self) -> bool {
        self.fixed().is_some()
    }

    /// Whether its values stand for real numbers, and so have rounding errors.
    pub fn is_real(self) -> bool {
        self.is_float() || self.is_fixed()
    }

    /// The integer type that holds a fixed-point one. Any other holds itself.
    pub fn storage(self) -> Scalar {
        self.fixed().map_or(self, |format| Scalar::integer(format.bits(), format.signed))
    }

    /// The binary digits after the point, of a type that is no float.
    pub fn fraction(self) -> i64 {
        self.fixed().map_or(0, Fix::fraction)
    }

    /// The bits of the value that is nearest to this many steps.
    pub fn saturate(self, steps: i128) -> u64 {
        let (lowest, highest) = self.integer_range();
        self.wrap(steps.clamp(lowest, highest))
    }
}

impl Arith {
    pub fn accepts_fixed(self) -> bool {
        use Arith::{Abs, Add, Bitcast, Cast, Ceil, Fence, Floor, Max, Min, Neg, Pin, Select, Sub, Trunc};
        matches!(
            self,
            Add | Sub | Neg | Abs | Min | Max | Floor | Ceil | Trunc | Fence | Pin | Select | Cast | Bitcast
        ) || self.shape() == ArithShape::Compare
            || self.mixes_formats()
    }

    /// Whether its operands and its result may each have a fixed-point format of their own.
    pub fn mixes_formats(self) -> bool {
        matches!(self, Arith::Mul | Arith::Div | Arith::Sqrt)
    }

    /// An op whose result or last operand is fixed-point. Each operand comes with its type.
    pub fn evaluate_fixed(self, operands: &[(Scalar, u64)], to: Scalar, model: FpModel) -> u64 {
        let (from, bits) = operands[operands.len() - 1];
        let [a, b] = [operands[0], (from, bits)].map(|(scalar, bits)| IBig::from(scalar.to_integer(bits)));
        let (first, lost) = (operands[0].0.fraction(), from.fraction() - to.fraction());
        let whole = |round: fn(IBig, i64) -> IBig| round(a.clone(), first.max(0)) << first.max(0) as usize;
        let steps = match self {
            Arith::Cast if from.is_float() => return to.round(from.to_float(bits)),
            Arith::Cast if to == Scalar::F32 => {
                return to.round(to.to_float(to.round_integer(from.to_integer(bits))) * two_to(-first));
            }
            Arith::Cast if to.is_float() => return to.round(from.to_float(bits)),
            Arith::Cast if !to.is_fixed() => return saturated(&toward_zero(a, lost), to),
            Arith::Cast => nearest(a, lost),
            Arith::Add => a + b,
            Arith::Sub => a - b,
            Arith::Neg => -a,
            Arith::Abs => a.abs(),
            Arith::Floor => whole(down),
            Arith::Ceil => whole(|steps, digits| -down(-steps, digits)),
            Arith::Trunc => whole(toward_zero),
            Arith::Mul => nearest(a * b, first + lost),
            Arith::Div => return saturated(&quotient(a, b, to.fraction() - first + from.fraction()), to),
            Arith::Sqrt => return saturated(&root(a, 2 * to.fraction() - first), to),
            _ => {
                let bits: Vec<u64> = operands.iter().map(|&(_, bits)| bits).collect();
                let on_floats = self == Arith::Bitcast;
                let result = if on_floats {
                    Some(bits[0])
                } else {
                    self.evaluate(from.storage(), to.storage(), &bits)
                };
                return result.expect("it is defined on integers");
            }
        };
        if !model.has(Provision::Wraps) {
            return saturated(&steps, to);
        }
        u64::try_from(steps & IBig::from(to.all_ones())).expect("only the low bits are left")
    }
}

fn saturated(steps: &IBig, to: Scalar) -> u64 {
    to.saturate(i128::try_from(steps).unwrap_or(if *steps < IBig::ZERO { i128::MIN } else { i128::MAX }))
}

/// Drops this many low digits, or adds zeros if the count is negative.
fn down(steps: IBig, digits: i64) -> IBig {
    if digits < 0 { steps << -digits as usize } else { steps >> digits as usize }
}

/// Halves go up.
fn nearest(steps: IBig, digits: i64) -> IBig {
    (down(steps, digits - 1) + IBig::ONE) >> 1
}

fn toward_zero(steps: IBig, digits: i64) -> IBig {
    steps.signum() * down(steps.abs(), digits)
}

/// `a * 2^gained / b`, with halves away from zero. A divisor of zero gives something huge, of the dividend's sign.
fn quotient(a: IBig, b: IBig, gained: i64) -> IBig {
    let sign = IBig::from(if (a < IBig::ZERO) == (b < IBig::ZERO) { 1 } else { -1 });
    if b == IBig::ZERO {
        return sign << 64;
    }
    sign * nearest(down(a.abs(), -gained - 1) / b.abs(), 1)
}

/// That of `a * 2^gained`, or 0 if it is negative.
fn root(a: IBig, gained: i64) -> IBig {
    let radicand: UBig = down(a.max(IBig::ZERO), -gained - 2).unsigned_abs();
    nearest(radicand.sqrt().into(), 1)
}
