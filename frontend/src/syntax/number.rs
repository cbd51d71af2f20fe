//! The value of a numeric literal.

use nc_dialects::Scalar;

use crate::ast::Literal;

const SUFFIXES: [&str; 14] =
    ["bf16", "f16", "f32", "f64", "c32", "c64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"];

/// The value and the type suffix of a literal, or what is wrong with it.
pub fn parse(text: &str) -> Result<(Literal, Option<&'static str>), &'static str> {
    let text = text.replace('_', "");
    let radix = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(prefix, _)| text.starts_with(prefix));
    let (digits, radix) = radix.map_or((&text[..], 10), |(prefix, radix)| (&text[prefix.len()..], radix));
    let hex_float = radix == 16 && digits.contains(['p', 'P']);
    let is_digits = |suffix: &str| radix == 16 && !hex_float && !suffix.starts_with(['i', 'u']);
    let suffix = SUFFIXES.into_iter().find(|suffix| digits.ends_with(suffix) && !is_digits(suffix));
    let digits = &digits[..digits.len() - suffix.map_or(0, str::len)];
    let invalid = "not a number";
    let literal = if hex_float {
        hexadecimal_float(digits).ok_or(invalid)?
    } else if !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix)) {
        match u128::from_str_radix(digits, radix) {
            Ok(value) if i128::try_from(value).is_ok() => Literal::Integer(value),
            _ if radix == 10 => decimal_float(digits).ok_or(invalid)?,
            _ => return Err("too large for any type"),
        }
    } else {
        decimal_float(digits).filter(|_| radix == 10).ok_or(invalid)?
    };
    Ok((literal, suffix))
}

fn decimal_float(digits: &str) -> Option<Literal> {
    digits.parse::<f64>().ok()?;
    Some(Literal::Float(
        Scalar::FLOATS.map(|scalar| scalar.parse(digits).expect("all floats read alike")),
        digits.into(),
    ))
}

fn hexadecimal_float(text: &str) -> Option<Literal> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u128;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        if mantissa >> 100 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits this far down matter only as a sign that the value is above a tie.
            mantissa |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let rounded = Scalar::FLOATS.map(|scalar| scalar.round_scaled(mantissa, exponent));
    (!whole.is_empty()).then(|| Literal::Float(rounded, format!("0x{text}").into()))
}

impl Literal {
    /// In decimal or hexadecimal.
    pub fn text(&self) -> String {
        match self {
            Literal::Integer(value) => value.to_string(),
            Literal::Float(_, text) => text.to_string(),
        }
    }

    /// Its value when it is rounded once to a float.
    pub fn nearest(&self, float: Scalar) -> f64 {
        float.to_float(match self {
            Literal::Integer(value) => float.round_scaled(*value, 0),
            Literal::Float(rounded, _) => {
                rounded[Scalar::FLOATS.iter().take_while(|&&other| other != float).count()]
            }
        })
    }

    /// Whether rounding it to `rounded` lost nothing. The two are less than a factor of 2 apart, unless one is zero, so
    /// it is enough to compare their digits.
    pub fn is_exactly(&self, rounded: f64) -> bool {
        /// No `f64` has more decimal digits than this.
        const MOST_DIGITS: usize = 767;
        let significant = |text: &str, exponent: [char; 2]| {
            text.split(exponent).next().unwrap_or_default().replace('.', "").trim_matches('0').to_string()
        };
        let text = self.text();
        let Some(hexadecimal) = text.strip_prefix("0x") else {
            let expansion = format!("{rounded:.MOST_DIGITS$e}");
            return significant(&text, ['e', 'E']) == significant(&expansion, ['e', 'E']);
        };
        let digits = significant(hexadecimal, ['p', 'P']);
        let hidden = u64::from(rounded.is_normal()) << 52;
        let odd_part = |mantissa: u64| mantissa.unbounded_shr(mantissa.trailing_zeros());
        let written = u64::from_str_radix(&format!("0{digits}"), 16).map(odd_part);
        rounded.is_finite() && written == Ok(odd_part(rounded.to_bits() & ((1 << 52) - 1) | hidden))
    }
}
