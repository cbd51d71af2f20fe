//! Rules that do the same op in another type.

use nc_dialects::{Arith, ArithShape, Kind, Scalar};

use super::term::{Case, Term, require};

/// The last resort for arithmetic on vectors.
pub fn lane_by_lane(case: Case) -> Option<Term> {
    require(matches!(case.site.kind, Kind::Arith(_)) && case.ty().is_vector())?;
    let operands = case.all_operands();
    let lane = |lane| {
        let scalars: Vec<Term> = operands.iter().map(|operand| operand.extract(lane)).collect();
        scalars[0].emit(case.op(), &scalars, Some(case.result().scalar.into()))
    };
    Some(Term::build(&(0..case.ty().lanes).map(lane).collect::<Vec<_>>()))
}

/// For ops that treat signed and unsigned alike.
pub fn other_signedness(case: Case) -> Option<Term> {
    let other = opposite(case.scalar())?;
    require(case.has(case.op(), other))?;
    let convert = |term: Term<'_>| term.scalar() == case.scalar();
    let operands: Vec<Term> = case
        .all_operands()
        .into_iter()
        .map(|term| if convert(term) { term.bitcast(other) } else { term })
        .collect();
    Some(Term::arith(case.op(), &operands).cast(case.result().scalar))
}

/// Inverting the top bit maps the order of signed numbers onto that of unsigned ones, and back.
pub fn flip_sign_bits(case: Case) -> Option<Term> {
    let other = opposite(case.scalar())?;
    require(other.is_signed() || case.has(case.op(), other))?;
    let flipped = case.operands::<2>().map(|term| (term ^ term.sign_bit()).bitcast(other));
    let result = Term::arith(case.op(), &flipped);
    Some(match case.op().shape() {
        ArithShape::Compare => result,
        _ => (result ^ result.sign_bit()).bitcast(case.scalar()),
    })
}

/// The integer type of the same width and the other signedness.
pub fn opposite(scalar: Scalar) -> Option<Scalar> {
    scalar.is_integer().then(|| Scalar::integer(scalar.bits(), !scalar.is_signed()))
}

/// Extends the operands, and narrows the result.
pub fn widen(case: Case) -> Option<Term> {
    let (op, narrow, is_vector) = (case.op(), case.scalar(), case.ty().is_vector());
    // Some rules split lanes of 64 bits in two, so most ops on vectors must not come back up.
    require(narrow.is_integer() && narrow.bits() <= if is_vector && op != Arith::MulHigh { 16 } else { 32 })?;
    let keeps_sign = matches!(op, Arith::Shr | Arith::Div | Arith::Rem | Arith::MulHigh);
    let bits = (2 * narrow.bits()).max(if is_vector { 16 } else { 32 });
    let wide = Scalar::integer(bits, narrow.is_signed() || !keeps_sign);
    let width = i64::from(narrow.bits());
    let operands = case.all_operands();
    let exact = |position: usize| operands[position].cast(wide);
    let padded = || operands[0].cast(narrow.unsigned()).cast(wide);
    // A chain of ops whose low bits depend only on low bits stays wide throughout.
    let loose = |position: usize| {
        let source = operands[position].source(Arith::Cast).filter(|source| source.scalar() == wide);
        source.unwrap_or_else(|| exact(position))
    };
    let (lowest, highest) = narrow.integer_range();
    let clamp = |term| Term::min(Term::max(term, lowest as i64), highest as i64);
    let result = match op {
        Arith::Add | Arith::Sub | Arith::Mul | Arith::And | Arith::Or | Arith::Xor => {
            loose(0).with(op, loose(1))
        }
        Arith::Shl => loose(0) << (loose(1) & (width - 1)),
        Arith::Shr => exact(0) >> (loose(1) & (width - 1)),
        Arith::AddSat => clamp(exact(0) + exact(1)),
        Arith::SubSat => clamp(exact(0) - exact(1)),
        Arith::AbsDiff => (exact(0) - exact(1)).abs(),
        Arith::MulHigh if bits == 64 && is_vector => {
            exact(0).with(Arith::MulHalves, exact(1)).unsigned() >> width
        }
        Arith::MulHigh => (exact(0) * exact(1)).unsigned() >> width,
        Arith::Popcount => padded().apply(op),
        Arith::LeadingZeros => padded().apply(op) - (i64::from(bits) - width),
        Arith::TrailingZeros => (loose(0) | (1 << width)).apply(op),
        Arith::Abs => exact(0).abs(),
        Arith::Div | Arith::Rem | Arith::Min | Arith::Max | Arith::Eq | Arith::Ne | Arith::Lt | Arith::Le => {
            exact(0).with(op, exact(1))
        }
        _ => return None,
    };
    Some(result.cast(case.result().scalar))
}
