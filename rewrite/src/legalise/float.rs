//! Signs, extremes, rounding and remainders of floats.

use nc_dialects::{Arith, Scalar, two_to};

use super::term::{Case, Term};

/// How many bits of an `f64` lie below its exponent.
pub const FRACTION_BITS: i64 = 52;
pub const FRACTION_MASK: i64 = (1 << FRACTION_BITS) - 1;

pub fn sign(case: Case) -> Option<Term> {
    case.scalar().is_float().then(|| with_sign_bit(case).bitcast(case.scalar()))
}

/// No later pass reorders or fuses.
pub fn unfenced(case: Case) -> Option<Term> {
    Some(case.all_operands()[0])
}

/// The bits of the result of `Neg`, `Abs` or `CopySign`.
pub fn with_sign_bit(case: Case) -> Term {
    let [bits] = case.operands().map(Term::unsigned);
    let sign = bits.sign_bit();
    match case.op() {
        Arith::Neg => bits ^ sign,
        Arith::Abs => bits & !sign,
        _ => (bits & !sign) | (case.operands::<2>()[1].unsigned() & sign),
    }
}

/// One comparison will do, if it keeps a NaN and lets the right zero win.
pub fn extreme_with_constant(case: Case) -> Option<Term> {
    let [a, limit] = case.floats()?;
    let bits = limit.uniform().filter(|&bits| !a.scalar().is_nan(bits))?;
    let is_min = case.op() == Arith::Min;
    let wins_ties = bits == if is_min { a.scalar().sign_bit() } else { 0 };
    let (low, high) = if is_min { (limit, a) } else { (a, limit) };
    Some(low.with(if wins_ties { Arith::Le } else { Arith::Lt }, high).select(limit, a))
}

/// Picks twice, with the operands both ways round. The picks differ only for a NaN or for two zeros, and
/// there the union of their bits is a NaN or -0.
pub fn extreme(case: Case) -> Option<Term> {
    let [a, b] = case.floats()?;
    let is_min = case.op() == Arith::Min;
    let [first, second] =
        [(a, b), (b, a)].map(|(x, y)| if is_min { x.below(y) } else { x.above(y) }.select(x, y).unsigned());
    let union = (first | second).bitcast(a.scalar());
    // Zeros of unlike sign differ by -0, and -0 less -0 is +0.
    Some(if is_min { union } else { union - (first ^ second).bitcast(a.scalar()) })
}

pub fn round(case: Case) -> Option<Term> {
    let [a] = case.operands();
    let scalar = a.scalar();
    if case.op() == Arith::Round {
        return Some((a + a.pattern(almost_half(scalar)).with(Arith::CopySign, a)).apply(Arith::Trunc));
    }
    let magnitude = a.abs();
    // From here up every float is whole, so adding it rounds away the fraction of a smaller one.
    let whole = a.like(two_to(if scalar == Scalar::F32 { 23 } else { FRACTION_BITS }));
    let offset = magnitude.below(whole).select(whole, 0.0);
    let nearest = magnitude + offset - offset;
    Some(match case.op() {
        Arith::Trunc => set_sign(step_down(nearest, magnitude), a),
        Arith::Floor => step_down(set_sign(nearest, a), a),
        Arith::Ceil => {
            let nearest = set_sign(nearest, a);
            set_sign(nearest + nearest.below(a).select(a.like(1.0), 0.0), a)
        }
        _ => set_sign(nearest, a),
    })
}

/// `CopySign`, for a float that is negative only if `source` is.
pub fn set_sign<'a>(float: Term<'a>, source: Term<'a>) -> Term<'a> {
    // The bits of a scalar would have to visit the integer registers.
    if !float.ty().is_vector() {
        return float.with(Arith::CopySign, source);
    }
    (float.unsigned() | (source.unsigned() & source.unsigned().sign_bit())).bitcast(float.scalar())
}

fn step_down<'a>(whole: Term<'a>, limit: Term<'a>) -> Term<'a> {
    whole - whole.above(limit).select(whole.like(1.0), 0.0)
}

/// `fmod` as long division, 25 bits at a time. Every step is exact.
pub fn remainder(case: Case) -> Option<Term> {
    let [a, b] = case.floats()?.map(|term| term.cast(Scalar::F64));
    let divisor = b.abs();
    let is_defined = a.abs().below(f64::INFINITY) & divisor.above(0.0);
    let digits = (divisor * normaliser(divisor)).unsigned() & FRACTION_MASK;
    let rest = is_defined.select(a.abs(), f64::NAN).repeat(
        |rest| divisor.at_most(rest).any(),
        |rest| {
            let scale = normaliser(rest);
            let aligned = (((rest * scale).unsigned() & !FRACTION_MASK) | digits).bitcast(Scalar::F64);
            let multiple = aligned * (rest.like(two_to(-25)) / scale);
            let multiple = multiple.above(divisor).select(multiple, divisor);
            // The quotient has 26 bits, so its products with the two parts of the multiple are exact.
            let quotient = (rest / multiple).apply(Arith::Trunc);
            let high = (multiple.unsigned() & (-1 << 26)).bitcast(Scalar::F64);
            let left = rest - quotient * high - quotient * (multiple - high);
            // Division may have rounded up to a whole number.
            divisor.at_most(rest).select(left + left.below(0.0).select(multiple, 0.0), rest)
        },
    );
    Some(rest.with(Arith::CopySign, a).cast(case.scalar()))
}

/// A power of two whose product with this magnitude is neither subnormal nor an overflow.
pub fn normaliser(magnitude: Term) -> Term {
    magnitude.below(1.0).select(magnitude.like(two_to(64)), 1.0)
}

/// The bits of what to add before truncating, to round. A true half would carry the number just below 0.5 up to 1.
pub fn almost_half(scalar: Scalar) -> u64 {
    scalar.round(0.5) - 1
}
