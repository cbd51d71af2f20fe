//! `scale`, `exponent` and `mantissa`, from the fields of a float.

use nc_dialects::{Arith, two_to};

use super::term::{Case, Term, require};

/// Multiplies by half of the power, which is exact, and then by the rest.
pub fn scale(case: Case) -> Option<Term> {
    let [value, power] = case.operands();
    let [first, second] = factors_from_sum(power).unwrap_or_else(|| factors(power));
    Some(value * first.bitcast(value.scalar()) * second.bitcast(value.scalar()))
}

fn factors(power: Term) -> [Term; 2] {
    let shift = fraction_bits(power);
    let whole = if is_whole(power) { power } else { power.apply(Arith::Floor) };
    // The low bits of this are the sum of the two factors' exponent fields.
    let both = (whole + (two_to(shift) + 2.0 * bias(power))).unsigned();
    let first = both >> 1;
    [first, both - first].map(|field| field << shift)
}

/// A power that was rounded by adding a large constant and taking it away again is, in fixed point, in the
/// low bits of the sum.
fn factors_from_sum(power: Term) -> Option<[Term; 2]> {
    const BEYOND_ANY_POWER: f64 = 2048.0;
    let (Arith::Sub, operands) = power.definition()? else { return None };
    let (sum, offset, scalar) = (operands[0].unsigned(), operands[1].uniform()?, power.scalar());
    let binade =
        |margin: f64| (scalar.round(scalar.to_float(offset) + margin) >> fraction_bits(power)) as i64;
    // This moves the digit that is worth 2 to the bottom of the exponent's field.
    let shift = binade(0.0) - bias(power) as i64 - 1;
    require(
        binade(-BEYOND_ANY_POWER) == binade(BEYOND_ANY_POWER) && (0..fraction_bits(power)).contains(&shift),
    )?;
    let (one, field) = (scalar.round(1.0).wrapping_sub(offset << shift), sum.pattern(scalar.infinity()));
    let half = 1 << (fraction_bits(power) - 1);
    Some([0, half].map(|rounding| ((sum << shift) + sum.pattern(one.wrapping_add(rounding))) & field))
}

/// Whether the ops that made a power that `scale` accepts show that it has no fraction.
fn is_whole(power: Term) -> bool {
    let Some((op, operands)) = power.definition() else { return false };
    match op {
        Arith::Neg => is_whole(operands[0]),
        Arith::Cast => operands[0].scalar().is_integer(),
        _ => [Arith::Floor, Arith::Ceil, Arith::Trunc, Arith::Round, Arith::RoundEven, Arith::Exponent]
            .contains(&op),
    }
}

pub fn exponent(case: Case) -> Option<Term> {
    let [value] = case.operands();
    Some(unless_unusual(value, field_less_bias(value), || {
        let (magnitude, normal) = (value.abs(), normalised(value.abs()));
        let lift = magnitude.below(normal).select(value.like(LIFT as f64), 0.0);
        let finite =
            magnitude.equals(0.0).select(value.like(f64::NEG_INFINITY), field_less_bias(normal) - lift);
        magnitude.below(f64::INFINITY).select(finite, magnitude)
    }))
}

pub fn mantissa(case: Case) -> Option<Term> {
    let [value] = case.operands();
    Some(unless_unusual(value, with_exponent_of_one(value), || {
        value.at_least(0.0).select(with_exponent_of_one(normalised(value)), f64::NAN)
    }))
}

/// A product with 2 to this power makes any subnormal normal.
const LIFT: i64 = 64;

fn normalised(value: Term) -> Term {
    value * value.below(least_normal(value)).select(value.like(two_to(LIFT)), 1.0)
}

/// `usual` if every lane is positive, normal and finite. The exponent and the mantissa of one value share
/// the test, which costs less than their special cases would.
fn unless_unusual<'a>(value: Term<'a>, usual: Term<'a>, general: impl Fn() -> Term<'a>) -> Term<'a> {
    // This carries infinity round to the least integer, so all that is unusual lies below the least normal.
    let step = 1 << fraction_bits(value);
    let is_unusual = (value.signed() + step).below(2 * step);
    is_unusual.any().apply(Arith::Rarely).branch(|taken| [if taken { general() } else { usual }])[0]
}

/// The exponent of a positive normal float. No conversion is needed: the field becomes the low digits of a
/// float whose unit is 1.
fn field_less_bias(positive: Term) -> Term {
    let shift = fraction_bits(positive);
    let offset = positive.like(two_to(shift)).unsigned();
    ((positive.unsigned() >> shift) | offset).bitcast(positive.scalar()) - (two_to(shift) + bias(positive))
}

fn with_exponent_of_one(value: Term) -> Term {
    let [field, one] = [f64::INFINITY, 1.0].map(|number| value.like(number).unsigned());
    ((value.unsigned() & !field) | one).bitcast(value.scalar())
}

fn least_normal(value: Term) -> Term {
    value.pattern(1 << fraction_bits(value))
}

fn fraction_bits(value: Term) -> i64 {
    i64::from(value.scalar().digits()) - 1
}

fn bias(value: Term) -> f64 {
    value.scalar().highest_exponent().into()
}
