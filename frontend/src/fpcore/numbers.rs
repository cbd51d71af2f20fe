//! Numbers and named constants. Each is rounded once, to the precision of its context.

use nc_dialects::{FpModel, Scalar, Span};

use super::forms::Form;
use super::typed::{Typed, ty};
use super::{Read, refusal};
use crate::ast::{ExprKind, Literal, Operator};
use crate::syntax::number;

/// Enough decimal places to end any quotient of two `u128` that ends, and to round any other correctly.
const PLACES: usize = 200;

/// The constants that nc has no name for.
const DECIMALS: [(&str, &str); 10] = [
    ("E", "2.7182818284590452353602874713526624977572470936999595749669676277240766"),
    ("LOG2E", "1.4426950408889634073599246810018921374266459541529859341354494069311092"),
    ("LOG10E", "0.4342944819032518276511289189166050822943970058036665661144537831658646"),
    ("LN2", "0.6931471805599453094172321214581765680755001343602552541206800094933936"),
    ("LN10", "2.3025850929940456840179914546843642076011014886287729760333279009675726"),
    ("M_1_PI", "0.3183098861837906715377675267450287240689192914809128974953346881177936"),
    ("M_2_PI", "0.6366197723675813430755350534900574481378385829618257949906693762355872"),
    ("M_2_SQRTPI", "1.1283791670955125738961589031215451716881012586579977136881714434212849"),
    ("SQRT2", "1.4142135623730950488016887242096980785696718753769480731766797379907325"),
    ("SQRT1_2", "0.7071067811865475244008443621048490392848359376884740365883398689953662"),
];

pub struct Number {
    is_negative: bool,
    magnitude: Literal,
    /// The numerator and the denominator, if `magnitude` is only the start of their quotient's digits.
    ratio: Option<[u128; 2]>,
}

/// The constant of this name, if there is one.
pub fn constant(name: &str, scalar: Scalar, span: Span) -> Option<Typed> {
    let built_in = |name: &str| Typed::name(name, Scalar::F64, span).cast(scalar);
    let part_of_pi = |parts: u128| quotient(built_in("PI"), literal(Literal::Integer(parts), scalar, span));
    Some(match name {
        "TRUE" | "FALSE" => Typed::new(ExprKind::Bool(name == "TRUE"), Scalar::Bool, span),
        "PI" | "NAN" => built_in(name),
        "INFINITY" => built_in("INF"),
        "PI_2" => part_of_pi(2),
        "PI_4" => part_of_pi(4),
        _ => Number::decimal(DECIMALS.iter().find(|&&(known, _)| known == name)?.1)?.rounded(scalar, span),
    })
}

/// The literal that is exactly this float.
pub fn float(value: f64, scalar: Scalar, span: Span) -> Typed {
    let (exponent, fraction) = (value.abs().to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let text = format!("0x{}.{fraction:013x}p{}", exponent.min(1), exponent.max(1) as i64 - 1023);
    let magnitude = number::parse(&text).expect("it is a hexadecimal float").0;
    Number { is_negative: value.is_sign_negative(), magnitude, ratio: None }.rounded(scalar, span)
}

fn literal(literal: Literal, scalar: Scalar, span: Span) -> Typed {
    Typed::new(ExprKind::Number(literal, Some(ty(scalar, span).into())), scalar, span)
}

/// One that is computed at compile time in every model.
fn quotient(numerator: Typed, denominator: Typed) -> Typed {
    let (scalar, span) = (numerator.scalar, numerator.expr.span);
    let quotient = numerator.binary(Operator::Div, denominator, span);
    Typed::new(ExprKind::WithModel(FpModel::CONSISTENT, quotient.expr.into()), scalar, span)
}

fn unsigned(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

fn are_digits(text: &str, radix: u32) -> bool {
    !text.is_empty() && text.chars().all(|digit| digit.is_digit(radix))
}

impl Number {
    /// `None` unless the form is meant as a number.
    pub fn read(form: &Form) -> Option<Read<Number>> {
        if let Some(("digits", parts)) = form.application() {
            let message = "`digits` takes three integers: a mantissa, an exponent, and a base of 2 or more";
            let error = || {
                refusal(form.span, message)
                    .note("in a base other than 2 or 10, their terms must be below 10^37")
            };
            return Some(Number::digits(parts).ok_or_else(error));
        }
        let text = form.symbol().filter(|_| form.is_number())?;
        let (is_negative, magnitude) = unsigned(text);
        let number = match magnitude.split_once('/') {
            Some(terms) if are_digits(terms.0, 10) && are_digits(terms.1, 10) => {
                let terms = terms.0.parse().ok().zip(terms.1.parse().ok());
                let number = terms.and_then(|(numerator, denominator)| Number::ratio(numerator, denominator));
                number.ok_or("a rational needs terms below 10^37, and a denominator that is not 0".into())
            }
            _ => {
                Number::decimal(magnitude).ok_or_else(|| format!("`{}` is not a number", text.escape_debug()))
            }
        };
        Some(number.map(|number| Number { is_negative, ..number }).map_err(|cause| refusal(form.span, cause)))
    }

    /// Decimal or hexadecimal, with no sign.
    fn decimal(text: &str) -> Option<Number> {
        let text = text.to_ascii_lowercase();
        let (prefix, radix, mark) = if text.starts_with("0x") { ("0x", 16, 'p') } else { ("", 10, 'e') };
        let body = &text[prefix.len()..];
        let (mantissa, exponent) = body.split_once(mark).unwrap_or((body, "0"));
        if !are_digits(&mantissa.replacen('.', "", 1), radix) || !are_digits(unsigned(exponent).1, 10) {
            return None;
        }
        let lead = if mantissa.starts_with('.') { "0" } else { "" };
        let tail = if radix == 16 && !body.contains(mark) { "p0" } else { "" };
        let magnitude = number::parse(&format!("{prefix}{lead}{body}{tail}")).ok()?.0;
        Some(Number { is_negative: false, magnitude, ratio: None })
    }

    fn ratio(numerator: u128, denominator: u128) -> Option<Number> {
        let mut text = format!("{}.", numerator.checked_div(denominator)?);
        let mut rest = numerator % denominator;
        for _ in 0..PLACES {
            rest = rest.checked_mul(10)?;
            text.push(char::from(b'0' + (rest / denominator) as u8));
            rest %= denominator;
            if rest == 0 {
                break;
            }
        }
        Some(Number { ratio: (rest != 0).then_some([numerator, denominator]), ..Number::decimal(&text)? })
    }

    /// `mantissa × base^exponent`
    fn digits(parts: &[Form]) -> Option<Number> {
        let [mantissa, exponent, base] = parts else { return None };
        let (is_negative, mantissa) = unsigned(mantissa.symbol()?);
        let (exponent, base) =
            (exponent.symbol()?.parse::<i32>().ok()?, base.symbol()?.parse::<u128>().ok()?);
        let number = match base {
            _ if base < 2 || !are_digits(mantissa, 10) => None,
            10 => Number::decimal(&format!("{mantissa}e{exponent}")),
            _ if base.is_power_of_two() => {
                let binades = exponent.checked_mul(base.ilog2() as i32)?;
                Number::decimal(&format!("{:#x}p{binades}", mantissa.parse::<u128>().ok()?))
            }
            _ => {
                let (mantissa, power) =
                    (mantissa.parse::<u128>().ok()?, base.checked_pow(exponent.unsigned_abs())?);
                if exponent < 0 {
                    Number::ratio(mantissa, power)
                } else {
                    Number::ratio(mantissa.checked_mul(power)?, 1)
                }
            }
        };
        Some(Number { is_negative, ..number? })
    }

    /// The nearest float, and whether it is the number itself.
    pub fn nearest(&self, scalar: Scalar) -> (f64, bool) {
        let magnitude = self.magnitude.nearest(scalar);
        (if self.is_negative { -magnitude } else { magnitude }, self.magnitude.is_exactly(magnitude))
    }

    pub fn rounded(&self, scalar: Scalar, span: Span) -> Typed {
        let is_exact = |term: &Literal| term.is_exactly(term.nearest(scalar));
        let magnitude = match self.ratio.map(|terms| terms.map(Literal::Integer)) {
            Some([numerator, denominator]) if is_exact(&numerator) && is_exact(&denominator) => {
                quotient(literal(numerator, scalar, span), literal(denominator, scalar, span))
            }
            _ => literal(self.magnitude.clone(), scalar, span),
        };
        if self.is_negative { magnitude.negated(span) } else { magnitude }
    }
}
