//! A float as the kernel would compute it, with a running estimate of its error.
//!
//! This steers the search, and proves nothing. Its math functions are those of `libm`, which are quicker than
//! interpreting nc's own, and the same on every host.

use std::f64::consts::{LN_2, LN_10, PI};

use nc_dialects::{Arith, ArithShape, Scalar};

/// An infinite value with no error stands for a number that really is too large.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub error: f64,
}

impl Estimate {
    pub fn exact(value: f64) -> Estimate {
        Estimate { value, error: 0.0 }
    }

    pub fn is_finite(self) -> bool {
        self.value.is_finite() && self.error.is_finite()
    }

    fn is_power_of_two(self) -> bool {
        self.error == 0.0 && self.value.to_bits() << 12 == 0
    }
}

/// `f32` or `f64`, whose values are all held as `f64`.
#[derive(Clone, Copy)]
pub struct Format {
    pub scalar: Scalar,
    /// The relative error of one rounding.
    unit: f64,
    pub least: f64,
    pub most: f64,
}

impl Format {
    pub fn new(scalar: Scalar) -> Format {
        let unit = libm::scalbn(1.0, -(scalar.digits() as i32));
        Format { scalar, unit, least: scalar.to_float(1), most: scalar.to_float(scalar.infinity() - 1) }
    }

    pub fn round(&self, value: f64) -> f64 {
        if self.scalar == Scalar::F32 { f64::from(value as f32) } else { value }
    }

    pub fn parse(&self, decimal: &str) -> f64 {
        self.scalar.parse(decimal).map_or(f64::NAN, |bits| self.scalar.to_float(bits))
    }

    /// Source for a float of this type.
    pub fn literal(&self, value: f64) -> String {
        self.scalar.format(self.scalar.round(value)).replace("inf", "INF").replace("NaN", "NAN")
    }

    /// The position of a float among all of them, counted from zero.
    pub fn ordinal(&self, value: f64) -> i64 {
        let magnitude = self.scalar.round(value.abs()) as i64;
        if value < 0.0 { -magnitude } else { magnitude }
    }

    pub fn at_ordinal(&self, ordinal: i64) -> f64 {
        self.scalar.to_float(ordinal.unsigned_abs()).copysign(ordinal as f64)
    }

    /// The bits of error: the logarithm of one more than the number of floats from `value` to `truth`.
    pub fn bits_between(&self, value: f64, truth: f64) -> f64 {
        if value.is_nan() {
            return self.scalar.bits().into();
        }
        libm::log2(self.ordinal(value).abs_diff(self.ordinal(truth)) as f64 + 1.0)
    }

    /// About one step between the floats near `value`.
    pub fn step(&self, value: f64) -> f64 {
        (2.0 * self.unit * value.abs()).max(self.least)
    }

    /// About how many bits of error an estimate has.
    pub fn bits(&self, estimate: Estimate) -> f32 {
        let most = self.scalar.bits() as f32;
        if estimate.error == f64::INFINITY {
            return most + 8.0;
        }
        // The bits of a float are a piecewise linear logarithm of it.
        let steps = 1.0 + (estimate.error / self.step(estimate.value)) as f32;
        (steps.to_bits() as f32 / (1 << 23) as f32 - 127.0).min(most)
    }

    pub fn constant(&self, value: f64, is_exact: bool) -> Estimate {
        Estimate { value, error: if is_exact || value.is_infinite() { 0.0 } else { self.unit * value.abs() } }
    }

    /// Operands that the op lacks are exact zeros.
    pub fn apply(&self, op: Arith, operands: [Estimate; 3]) -> Estimate {
        let [a, b, c] = operands;
        if op == Arith::Select {
            return if a.value != 0.0 { b } else { c };
        }
        let values = operands.map(|operand| operand.value);
        let value = self.evaluate(op, values);
        let error = if op.shape() == ArithShape::Compare {
            0.0
        } else if value.is_nan() || a.error.max(b.error).max(c.error) == f64::INFINITY {
            f64::INFINITY
        } else if values.iter().any(|value| value.is_infinite()) {
            let limit = self.evaluate(op, values.map(|value| value.clamp(-self.most, self.most)));
            let is_still_huge = value.is_infinite() && limit.abs() > self.most / 2.0;
            if is_still_huge { 0.0 } else { (limit - value).abs() + self.step(value) }
        } else if value.is_infinite() {
            let is_sure = |operand: &Estimate| operand.error <= operand.value.abs() / 1024.0;
            let is_pole = values[..op.arity()].contains(&0.0) || op == Arith::Log1p;
            if operands.iter().all(is_sure) && !is_pole { 0.0 } else { f64::INFINITY }
        } else {
            carried(op, operands, value) + self.rounding(op, operands, value)
        };
        Estimate { value, error: if error.is_nan() { f64::INFINITY } else { error } }
    }

    fn evaluate(&self, op: Arith, [a, b, c]: [f64; 3]) -> f64 {
        self.round(match op {
            Arith::Add => a + b,
            Arith::Sub => a - b,
            Arith::Mul => a * b,
            Arith::Div => a / b,
            Arith::And => a * b,
            Arith::Or => a.max(b),
            Arith::Not => 1.0 - a,
            _ if op.is_math() => math(op, a, b),
            _ => {
                let to = if op.shape() == ArithShape::Compare { Scalar::Bool } else { self.scalar };
                let bits = op.evaluate(self.scalar, to, &[a, b, c].map(|value| self.scalar.round(value)));
                bits.map_or(f64::NAN, |bits| if to.is_float() { to.to_float(bits) } else { bits as f64 })
            }
        })
    }

    /// The error that the op adds.
    fn rounding(&self, op: Arith, [a, b, _]: [Estimate; 3], value: f64) -> f64 {
        let relative = self.unit * value.abs();
        match op {
            Arith::Add | Arith::Sub => relative,
            Arith::Mul | Arith::Div if a.value == 0.0 || b.value == 0.0 => 0.0,
            Arith::Mul | Arith::Div if b.is_power_of_two() => self.least,
            Arith::Mul if a.is_power_of_two() => self.least,
            Arith::Mul | Arith::Div | Arith::Sqrt | Arith::Fma => relative + self.least,
            _ if op.is_math() => 1.25 * relative + self.least,
            _ => 0.0,
        }
    }
}

/// What the errors of finite operands do to a finite result.
fn carried(op: Arith, [a, b, c]: [Estimate; 3], value: f64) -> f64 {
    let [x, y, size] = [a.value, b.value, value].map(f64::abs);
    match op {
        _ if a.error + b.error + c.error == 0.0 => 0.0,
        Arith::Add | Arith::Sub => a.error + b.error,
        Arith::Mul | Arith::Fma => x * b.error + y * a.error + a.error * b.error + c.error,
        Arith::Div if b.error >= y / 2.0 && b.error > 0.0 => f64::INFINITY,
        Arith::Div => (a.error + size * b.error) / (y - b.error),
        Arith::Neg | Arith::Abs | Arith::CopySign => a.error,
        Arith::Min | Arith::Max => a.error.max(b.error),
        Arith::Rem => a.error + x / y * b.error,
        Arith::Hypot => {
            [a, b].map(|side| side.error * ((side.value.abs() + side.error) / size).min(1.0)).iter().sum()
        }
        Arith::Atan2 => {
            let radius = libm::hypot(x, y);
            (y / radius * a.error + x / radius * b.error) / radius
        }
        Arith::Pow if a.error > x / 2.0 => libm::pow(x + a.error, y) / f64::from(b.value > 0.0),
        Arith::Pow if size == 0.0 => 0.0,
        Arith::Pow => size * libm::expm1(y * (a.error / x) + libm::log(x).abs() * b.error),
        _ => through_function(op, a, size),
    }
}

/// For an op of one operand: by its slope while the error is small beside the scale on which it bends.
fn through_function(op: Arith, Estimate { value, error }: Estimate, size: f64) -> f64 {
    let x = value.abs();
    let (scale, change) = match op {
        Arith::Sqrt => (x, size * (error / x) / 2.0),
        Arith::Cbrt => (x, size * (error / x) / 3.0),
        Arith::Log => (x, error / x),
        Arith::Log2 => (x, error / x / LN_2),
        Arith::Log10 => (x, error / x / LN_10),
        Arith::Log1p => (1.0 + value, error / (1.0 + value)),
        Arith::Exp | Arith::Exp2 | Arith::Cosh => (1.0, size * error),
        Arith::Expm1 => (1.0, (1.0 + size.copysign(value)) * error),
        Arith::Sinh => (1.0, (1.0 + size) * error),
        Arith::Tanh | Arith::Erf => (1.0, (1.0 - size * size) * error),
        Arith::Asin | Arith::Acos => (1.0 - x, error / (1.0 - x * x).sqrt()),
        Arith::Atan => (x.max(1.0), error / (1.0 + x * x)),
        Arith::Sin | Arith::Cos | Arith::SinPi | Arith::CosPi => {
            let turn = if matches!(op, Arith::Sin | Arith::Cos) { error } else { PI * error };
            let slope = if op == Arith::Cos && x < 1.0 { x } else { (1.0 - size * size).sqrt() };
            return ((slope + turn) * turn).min(2.0);
        }
        Arith::Tan if error * (1.0 + size) > 0.5 => return f64::INFINITY,
        Arith::Tan => return (1.0 + size * size) * error,
        _ => (0.0, 0.0),
    };
    if error < scale / 1024.0 {
        return change;
    }
    let format = Format::new(Scalar::F64);
    let [low, middle, high] =
        [-2.0, 0.0, 2.0].map(|side| format.evaluate(op, [value + side * error, 0.0, 0.0]));
    let has_pole = matches!(op, Arith::Log | Arith::Log2 | Arith::Log10 | Arith::Log1p);
    if has_pole && low.is_nan() { f64::INFINITY } else { (low - middle).abs().max((high - middle).abs()) }
}

fn math(op: Arith, a: f64, b: f64) -> f64 {
    let sinpi = |turns: f64| {
        let whole = turns.round_ties_even();
        libm::sin(PI * (turns - whole)) * if whole % 2.0 == 0.0 { 1.0 } else { -1.0 }
    };
    match op {
        Arith::Exp => libm::exp(a),
        Arith::Exp2 => libm::exp2(a),
        Arith::Expm1 => libm::expm1(a),
        Arith::Log => libm::log(a),
        Arith::Log2 => libm::log2(a),
        Arith::Log10 => libm::log10(a),
        Arith::Log1p => libm::log1p(a),
        Arith::Pow => libm::pow(a, b),
        Arith::Cbrt => libm::cbrt(a),
        Arith::Hypot => libm::hypot(a, b),
        Arith::Sin => libm::sin(a),
        Arith::Cos => libm::cos(a),
        Arith::Tan => libm::tan(a),
        Arith::SinPi => sinpi(a),
        Arith::CosPi => sinpi(0.5 - a.abs() % 2.0),
        Arith::Asin => libm::asin(a),
        Arith::Acos => libm::acos(a),
        Arith::Atan => libm::atan(a),
        Arith::Atan2 => libm::atan2(a, b),
        Arith::Sinh => libm::sinh(a),
        Arith::Cosh => libm::cosh(a),
        Arith::Tanh => libm::tanh(a),
        Arith::Erf => libm::erf(a),
        _ => unreachable!("`{}` is no math function", op.name()),
    }
}
