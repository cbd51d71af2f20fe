//! The numbers that literals stand for.

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};
use nc_dialects::{Arith, Origin};

use crate::Real;
use crate::arithmetic::{apply, divide, exact_product, subtract};
use crate::functions::pi;
use crate::real::{EXPONENT_BITS, Rounded};

/// Past ten to this power, either way, a literal is far beyond every float.
const DECADES: isize = 1000;

/// The nearest floats around a literal or π less `value`. They are equal if the difference is a float, and
/// both are zero only if there is none. Of any other origin this knows nothing, and gives both infinities.
pub fn residual(origin: &Origin, value: f64) -> [f64; 2] {
    let difference = match origin {
        Origin::Literal(text) if let Some(literal) = Literal::parse(text) => {
            let [numerator, denominator] = literal.fraction(literal.clamped_decades());
            let scaled = exact_product(&value.into(), &denominator);
            let excess = subtract(&numerator, &scaled, 8 * (DECADES as usize + text.len()));
            divide(&excess.value, &denominator, 64).exact_if(excess.is_exact)
        }
        Origin::Pi => subtract(&pi(256), &value.into(), 64).exact_if(false),
        Origin::Literal(_) | Origin::Op { .. } | Origin::Run { .. } => Rounded::inexact(f64::NAN),
    };
    let nearest = difference.value.to_f64();
    match difference.value.partial_cmp(&nearest.into()) {
        None => [f64::NEG_INFINITY, f64::INFINITY],
        Some(order) => {
            let is_unsure = order.is_eq() && !difference.is_exact;
            let low = if order.is_lt() || is_unsure { nearest.next_down() } else { nearest };
            let high = if order.is_gt() || is_unsure { nearest.next_up() } else { nearest };
            [low + 0.0, high + 0.0]
        }
    }
}

/// `digits * 2^binades * 10^decades`
pub(crate) struct Literal {
    is_negative: bool,
    digits: UBig,
    binades: isize,
    decades: isize,
}

impl Literal {
    pub fn parse(text: &str) -> Option<Literal> {
        let unsigned = text.trim_start_matches(['+', '-']).to_ascii_lowercase();
        let (radix, marker, body) = match unsigned.strip_prefix("0x") {
            Some(body) => (16, 'p', body),
            None => (10, 'e', &unsigned[..]),
        };
        let (mantissa, exponent) = body.split_once(marker).unwrap_or((body, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = UBig::from_str_radix(&[whole, fraction].concat(), radix).ok()?;
        let limit = IBig::ONE << (EXPONENT_BITS as usize - 2);
        let exponent = isize::try_from(exponent.parse::<IBig>().ok()?.clamp(-&limit, limit)).ok()?;
        let places = fraction.len() as isize;
        let (binades, decades) =
            if radix == 16 { (exponent - 4 * places, 0) } else { (0, exponent - places) };
        Some(Literal { is_negative: text.starts_with('-'), digits, binades, decades })
    }

    pub fn value(&self, precision: usize) -> Rounded {
        let decades = self.clamped_decades();
        let [numerator, denominator] = self.fraction(decades);
        if decades == self.decades {
            return divide(&numerator, &denominator, precision);
        }
        let rest =
            apply(Arith::Pow, &[&10.0.into(), &((self.decades - decades) as f64).into()], precision + 8);
        divide(&exact_product(&numerator, &rest.value), &denominator, precision).exact_if(rest.is_exact)
    }

    /// As many of the decades as can be written out, and as any float can tell.
    fn clamped_decades(&self) -> isize {
        self.decades.clamp(-DECADES - self.digits.bit_len() as isize, DECADES)
    }

    fn fraction(&self, decades: isize) -> [Real; 2] {
        let fives = |count: isize| UBig::from(5u8).pow(count.max(0) as usize);
        let numerator = Real::from_parts((&self.digits * fives(decades)).into(), self.binades + decades);
        [numerator.with_sign(self.is_negative), Real::from_parts(fives(-decades).into(), 0)]
    }
}
