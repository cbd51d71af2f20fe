//! Single lanes as exact text, and the values that tests should try first.

use crate::{Scalar, decimal};

impl Scalar {
    /// The shortest text from which [`Scalar::parse`] gives back these bits.
    pub fn format(self, bits: u64) -> String {
        match self {
            Scalar::Bool => (bits != 0).to_string(),
            _ if self.is_nan(bits) && bits != self.quiet_nan() => format!("{bits:#x}"),
            Scalar::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
            Scalar::F16 | Scalar::Bf16 => decimal::shortest(self, bits),
            Scalar::Fix(_) if self.round(self.to_float(bits)) != bits => format!("{bits:#x}"),
            Scalar::Fix(_) => {
                let value = self.to_float(bits);
                let shorter = (0..17).filter_map(|digits| format!("{value:.digits$e}").parse::<f64>().ok());
                let mut same = shorter.filter(|near| self.parse(&near.to_string()) == Some(bits));
                format!("{:?}", same.next().unwrap_or(value))
            }
            _ => self.to_integer(bits).to_string(),
        }
    }

    /// The bits of a decimal number, `inf`, `NaN`, `true` or `false`. `0x` gives the bits themselves.
    /// `None` if the type has no such value; a float is rounded once.
    pub fn parse(self, text: &str) -> Option<u64> {
        if let Some(digits) = text.strip_prefix("0x") {
            return u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= self.all_ones());
        }
        match self {
            Scalar::Bool => text.parse::<bool>().ok().map(u64::from),
            _ if self.is_float() && text == "NaN" => Some(self.quiet_nan()),
            Scalar::F16 | Scalar::Bf16 => decimal::parse(self, text),
            Scalar::F32 => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
            Scalar::F64 => text.parse::<f64>().ok().map(f64::to_bits),
            Scalar::Fix(format) => {
                let steps = format.steps_in(text.parse().ok().filter(|value: &f64| value.is_finite())?);
                Some(self.wrap(steps)).filter(|&bits| self.to_integer(bits) == steps)
            }
            _ => {
                let (lowest, highest) = self.integer_range();
                text.parse()
                    .ok()
                    .filter(|value| (lowest..=highest).contains(value))
                    .map(|value| self.wrap(value))
            }
        }
    }

    /// Whether a float is neither zero, subnormal, infinite nor NaN.
    pub fn is_normal(self, bits: u64) -> bool {
        ![0, self.infinity()].contains(&(bits & self.infinity()))
    }

    /// Whether two lanes have the same bits, or are both NaN.
    pub fn same(self, a: u64, b: u64) -> bool {
        a == b || self.is_nan(a) && self.is_nan(b)
    }

    /// The bits of the values on which operations most often go wrong: zeros, ties, the ends of each
    /// integer type, subnormals, infinities and NaN.
    pub fn special_values(self) -> Vec<u64> {
        let mut values = Vec::new();
        if self.is_float() {
            let infinity = self.infinity();
            let smallest_normal = infinity & infinity.wrapping_neg();
            values.extend([
                0,
                1,
                smallest_normal - 1,
                smallest_normal,
                infinity - 1,
                infinity,
                self.quiet_nan(),
            ]);
            values.extend([1.5, 2.5, 3.0, 255.5].map(|value| self.round(value)));
            let exponents = [-1, 0, 7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64];
            for exponent in exponents.into_iter().filter(|&exponent| exponent <= self.highest_exponent()) {
                let power = self.round(2f64.powi(exponent));
                values.extend([power - 1, power, power + 1]);
            }
            let negatives: Vec<u64> = values.iter().map(|bits| bits | self.sign_bit()).collect();
            values.extend(negatives);
        } else {
            for exponent in [0, 1, 3, 4, 5, 6, 7, 8, 15, 16, 24, 31, 32, 53, 63] {
                let near = [-1, 0, 1].map(|step| (1i128 << exponent) + step);
                values.extend(near.into_iter().flat_map(|value| [self.wrap(value), self.wrap(-value)]));
            }
        }
        values.sort_unstable();
        values.dedup();
        values
    }
}
