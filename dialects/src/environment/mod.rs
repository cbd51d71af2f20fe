//! The floating-point environment: the modes that ops obey, the flags that they raise, and what each op does in it.

mod exact;

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

use crate::{Arith, ArithShape, Scalar};
use exact::Exact;

/// The default is what every model but `strict` assumes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Environment {
    pub rounding: Rounding,
    /// Subnormal operands and results count as zeros. Those of `f16` never do.
    pub flush: bool,
    pub tininess: Tininess,
    pub flags: Flags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    #[default]
    Nearest,
    Down,
    Up,
    TowardZero,
}

impl Rounding {
    pub const ALL: [Rounding; 4] = [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::TowardZero];
}

/// When an `f32` or `f64` result is found to be below the least normal number. IEEE 754 allows both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tininess {
    /// As on x86.
    #[default]
    AfterRounding,
    /// As on Arm.
    BeforeRounding,
}

/// A set of IEEE 754's exceptions.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Flags = Flags(0);
    pub const INVALID: Flags = Flags(1);
    pub const DIVIDE_BY_ZERO: Flags = Flags(2);
    pub const OVERFLOW: Flags = Flags(4);
    pub const UNDERFLOW: Flags = Flags(8);
    pub const INEXACT: Flags = Flags(16);

    pub const NAMED: [(Flags, &str); 5] = [
        (Flags::INVALID, "invalid"),
        (Flags::DIVIDE_BY_ZERO, "divide by zero"),
        (Flags::OVERFLOW, "overflow"),
        (Flags::UNDERFLOW, "underflow"),
        (Flags::INEXACT, "inexact"),
    ];

    pub fn has(self, flags: Flags) -> bool {
        self | flags == self
    }

    /// These if the condition holds, and otherwise none.
    pub fn when(self, condition: bool) -> Flags {
        if condition { self } else { Flags::NONE }
    }
}

impl BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Flags) {
        self.0 |= other.0;
    }
}

impl fmt::Debug for Flags {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let raised = Flags::NAMED.iter().filter(|(flag, _)| self.has(*flag));
        out.debug_set().entries(raised.map(|(_, name)| name)).finish()
    }
}

impl Arith {
    /// Whether the environment can change the result, or the op can raise a flag. `from` and `to` are as for
    /// [`Arith::evaluate`]. A math op has an environment of its own.
    pub fn uses_environment(self, from: Scalar, to: Scalar) -> bool {
        use Arith::{Abs, Bitcast, CopySign, Fence, Neg, Pin, Select};
        let moves_bits = matches!(self, Neg | Abs | CopySign | Select | Bitcast | Fence | Pin);
        (from.is_float() || to.is_float()) && !moves_bits && !self.is_math()
    }
}

impl Environment {
    /// The default, or that of an `ftz` kernel that is called in the default.
    pub fn flushing(flush: bool) -> Environment {
        Environment { flush, ..Environment::default() }
    }

    /// As [`Arith::evaluate_lanes`].
    pub fn evaluate_lanes(
        &mut self,
        op: Arith,
        from: Scalar,
        to: Scalar,
        operands: &[&[u64]],
    ) -> Option<Vec<u64>> {
        if !op.uses_environment(from, to) {
            return op.evaluate_lanes(from, to, operands);
        }
        let lane = |k: usize| Vec::from_iter(operands.iter().map(|lanes| lanes[k]));
        (0..operands[0].len()).map(|k| self.evaluate(op, from, to, &lane(k))).collect()
    }

    /// As [`Arith::evaluate`], but it obeys the modes and raises the flags.
    pub fn evaluate(&mut self, op: Arith, from: Scalar, to: Scalar, operands: &[u64]) -> Option<u64> {
        if !op.uses_environment(from, to) {
            return op.evaluate(from, to, operands);
        }
        match op {
            Arith::Chop => return op.evaluate(from, to, operands),
            Arith::FromF16 => return self.evaluate(Arith::Cast, Scalar::F16, to, operands),
            Arith::ToF16 => return self.evaluate(Arith::Cast, from, Scalar::F16, operands),
            _ if !from.is_float() => {
                return Some(self.round(Exact::integer(from.to_integer(operands[0])), to));
            }
            _ => {}
        }
        let mut bits = [0; 3];
        bits.iter_mut()
            .zip(&operands[..op.arity()])
            .for_each(|(slot, &lane)| *slot = self.flushed(from, lane));
        let (nearest, numbers) = (op.evaluate(from, to, &bits)?, bits.map(|lane| from.to_float(lane)));
        let is_signalling = |&lane: &u64| from.is_nan(lane) && lane & from.quiet_nan() != from.quiet_nan();
        self.flags |= Flags::INVALID.when(bits.iter().any(is_signalling));
        if op.shape() == ArithShape::Compare {
            return Some(nearest);
        } else if !to.is_float() {
            self.flags |= truncation_flags(numbers[0], to);
            return Some(nearest);
        } else if to.is_nan(nearest) {
            self.flags |= Flags::INVALID.when(!numbers.iter().any(|number| number.is_nan()));
            return Some(nearest);
        } else if numbers.iter().any(|number| number.is_infinite()) {
            return Some(nearest);
        }
        let [a, b, c] = numbers.map(Exact::float);
        let exact = match op {
            Arith::Add => a.plus(b, self.rounding),
            Arith::Sub => a.plus(b.negated(), self.rounding),
            Arith::Mul => a.times(b),
            Arith::Fma => a.times(b).plus(c, self.rounding),
            Arith::Div if numbers[1] == 0.0 => {
                self.flags |= Flags::DIVIDE_BY_ZERO;
                return Some(nearest);
            }
            Arith::Div => a.over(b),
            Arith::Sqrt => a.root(),
            Arith::Cast => a,
            Arith::Scale => a.scaled(numbers[1].floor().clamp(-1e4, 1e4) as i32),
            // The rest are exact, or count on no rounding mode.
            _ if to.to_float(nearest).is_infinite() => return Some(nearest),
            _ => Exact::float(to.to_float(nearest)),
        };
        Some(self.round(exact, to))
    }

    fn flushes(&self, scalar: Scalar) -> bool {
        self.flush && scalar != Scalar::F16
    }

    fn flushed(&self, scalar: Scalar, bits: u64) -> u64 {
        if self.flushes(scalar) && bits & scalar.infinity() == 0 { bits & scalar.sign_bit() } else { bits }
    }

    fn round(&mut self, exact: Exact, to: Scalar) -> u64 {
        let sign = if exact.is_negative { to.sign_bit() } else { 0 };
        let Some(top) = exact.top() else { return sign };
        let (fraction, lowest) = (to.digits() as i32 - 1, 1 - to.highest_exponent());
        let binade = top.max(lowest);
        let (units, is_inexact) = exact.in_units(binade - fraction, self.rounding);
        // The hidden digit adds one to the exponent's field, and so does a carry out of the digits.
        let magnitude = (((binade - lowest) as u128) << fraction) + units;
        if magnitude >= to.infinity().into() {
            self.flags |= Flags::OVERFLOW | Flags::INEXACT;
            let reaches_infinity = self.rounding == Rounding::Nearest || exact.goes_outwards(self.rounding);
            return sign | (to.infinity() - u64::from(!reaches_infinity));
        }
        let carry = match self.tininess {
            Tininess::AfterRounding if !to.is_half() => {
                exact.in_units(top - fraction, self.rounding).0 >> to.digits()
            }
            Tininess::AfterRounding | Tininess::BeforeRounding => 0,
        };
        let is_tiny = top + (carry as i32) < lowest;
        if is_tiny && self.flushes(to) {
            self.flags |= Flags::UNDERFLOW | Flags::INEXACT.when(self.tininess == Tininess::AfterRounding);
            return sign;
        }
        self.flags |= (Flags::INEXACT | Flags::UNDERFLOW.when(is_tiny)).when(is_inexact);
        sign | magnitude as u64
    }
}

/// What a cast of this number to an integer raises.
fn truncation_flags(number: f64, to: Scalar) -> Flags {
    let (lowest, highest) = to.integer_range();
    if number.is_nan() || !(lowest..=highest).contains(&(number as i128)) {
        Flags::INVALID
    } else {
        Flags::INEXACT.when(number != number.trunc())
    }
}
