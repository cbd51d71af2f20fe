//! The value of a numeric literal.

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
    Some(Literal::Float(digits.parse().ok()?, digits.parse().ok()?))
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
    let narrow = round(mantissa, exponent, f32::MANTISSA_DIGITS, f32::MIN_EXP);
    let wide = round(mantissa, exponent, f64::MANTISSA_DIGITS, f64::MIN_EXP);
    (!whole.is_empty()).then_some(Literal::Float(narrow as f32, wide))
}

/// `mantissa × 2^exponent`, to the nearest value of the format with these digits and lowest exponent.
fn round(mantissa: u128, exponent: i64, digits: u32, lowest: i32) -> f64 {
    let length = i64::from(128 - mantissa.leading_zeros());
    let last_place = ((exponent + length).max(lowest.into()) - i64::from(digits)).max(exponent);
    let dropped = (last_place - exponent).min(126) as u32;
    let (kept, rest) = (mantissa >> dropped, mantissa & ((1 << dropped) - 1));
    let rounds_up = 2 * rest + (kept & 1) > 1 << dropped;
    // Two factors, since one power of two cannot reach the subnormals.
    let last_place = last_place.min(2000);
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    (kept + u128::from(rounds_up && dropped > 0)) as f64
        * power(last_place / 2)
        * power(last_place - last_place / 2)
}
