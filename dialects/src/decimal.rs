//! `f16` and `bf16` as decimal text, which the standard library does not read or write.

use crate::Scalar;

/// More decimal digits than any tie between two 16-bit floats has.
const EXACT_DIGITS: usize = 120;

/// The bits nearest to a decimal number.
pub(crate) fn parse(half: Scalar, text: &str) -> Option<u64> {
    let nearest: f64 = text.parse().ok()?;
    Some(half.round_beside(nearest, || {
        let order = magnitude(text).cmp(&magnitude(&format!("{nearest:.EXACT_DIGITS$e}")));
        if nearest < 0.0 { order.reverse() } else { order }
    }))
}

/// The fewest digits that [`parse`] turns back into these bits, and of those the nearest.
pub(crate) fn shortest(half: Scalar, bits: u64) -> String {
    let value = half.to_float(bits);
    let with_decimals = |decimals: usize| {
        let nearest = format!("{value:.decimals$e}");
        let (digits, exponent) = nearest.split_once('e')?;
        let digits: i64 = digits.replace('.', "").parse().ok()?;
        let exponent = exponent.parse::<i64>().ok()? - decimals as i64;
        // A power of two has more room on its far side.
        let further = format!("{}e{exponent}", digits + digits.signum());
        [nearest, further].into_iter().find(|text| parse(half, text) == Some(bits))?.parse().ok()
    };
    format!("{:?}", (0..5).find_map(with_decimals).unwrap_or(value))
}

/// What orders decimal numbers other than zero by size: the place of the first digit, then the digits.
fn magnitude(text: &str) -> (i64, String) {
    let text = text.trim_start_matches(['+', '-']);
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = [whole, fraction].concat();
    let digits = digits.trim_start_matches('0');
    let place = exponent.parse().unwrap_or(0i64).saturating_add(digits.len() as i64 - fraction.len() as i64);
    (place, digits.trim_end_matches('0').into())
}
