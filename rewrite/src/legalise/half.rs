//! `f16` and `bf16`, which no target computes with: they are held as `u16`, and each op is done in `f32`.
//!
//! An `f32` has at least two more than twice their digits, so rounding a sum, product, quotient or root
//! first to `f32` and then to the narrow type gives what one rounding would. Where that is not enough,
//! the first rounding is to odd, as in [`fma`](super::fma).

use nc_dialects::Scalar::{Bf16, F16, F32, F64, I32, U16, U32};
use nc_dialects::{
    Arith, FpModel, Function, Kind, Op, Rewrite, Rewriter, Scalar, Target, Type, rebuild, two_to,
};

use super::cast::exactly_to_odd;
use super::float::{set_sign, with_sign_bit};
use super::fma::sum_to_odd;
use super::site::{Form, Site};
use super::term::{self, Case, Term};

const SINGLE_EXPONENT: i64 = 0x7f80_0000;

/// How many more digits an `f32` has than an `f16`, and how much further its exponents reach.
pub const EXTRA_DIGITS: i64 = 13;
pub const EXTRA_RANGE: i64 = 112;

const LEAST_NORMAL: f64 = two_to(-14);
const OVERFLOW: f64 = two_to(16);

/// The same function with no value of either type, if it has any.
pub fn hold_as_integers(function: &Function, target: &Target) -> Option<Function> {
    let retyped = function.has_type(|ty| ty.scalar.is_half()).then(|| function.retyped(held))?;
    Some(rebuild(&retyped, &mut Hold { function, target }))
}

/// The type that holds values of this one.
pub fn held(ty: Type) -> Type {
    if ty.scalar.is_half() { ty.of(U16) } else { ty }
}

/// Whether the op does more with a 16-bit float than move its bits.
pub fn computes(site: &Site) -> bool {
    matches!(site.kind, Kind::Arith(op) if !matches!(op, Arith::Select | Arith::Bitcast | Arith::Pin))
        && site.types().any(|ty| ty.scalar.is_half())
}

struct Hold<'f> {
    /// With its types as they were.
    function: &'f Function,
    target: &'f Target,
}

impl Rewrite for Hold<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (data, site) = (&self.function[op], Site::of(self.function, op));
        if !computes(&site) {
            return rewriter.copy(op, self);
        }
        let operands = rewriter.get_all(&data.operands);
        rewriter.new.model = FpModel::CONSISTENT;
        let result = term::expand(compute, &site, &operands, &mut rewriter.new, self.target);
        rewriter.set(data.results[0], result.expect("the rule takes every op"));
    }
}

/// The site has the types of the source, but operands and result are [`held`].
pub fn compute(case: Case) -> Option<Term> {
    let (op, from, to) = (case.op(), case.scalar(), case.result().scalar);
    let wide = || -> Vec<Term> {
        case.all_operands()
            .into_iter()
            .map(|a| if from.is_half() { widen(case, a, from) } else { a })
            .collect()
    };
    Some(match op {
        Arith::Neg | Arith::Abs | Arith::CopySign => with_sign_bit(case),
        Arith::Fence => case.all_operands()[0],
        Arith::Cast if to.is_half() => narrow(wide()[0], to),
        Arith::Cast => wide()[0].cast(to),
        Arith::Eq | Arith::Ne | Arith::Lt | Arith::Le => Term::arith(op, &wide()),
        Arith::Fma => {
            // The product must be exact, and that of two `bf16` may be out of the range of `f32`.
            let exact = if to == F16 { F32 } else { F64 };
            let operands: Vec<Term> = wide().into_iter().map(|a| a.cast(exact)).collect();
            narrow(sum_to_odd(operands[0] * operands[1], operands[2]), to)
        }
        // A NaN from one instruction is an operand's or the default one. Its low half is zero.
        Arith::Add | Arith::Sub | Arith::Mul | Arith::Div | Arith::Sqrt if to == Bf16 => {
            high_half(carry_rounding(Term::arith(op, &wide()).unsigned()))
        }
        _ => narrow(Term::arith(op, &wide()), to),
    })
}

/// The `f32` with the value of these bits. In a chain of ops, values stay in their 32-bit lanes.
fn widen<'a>(case: Case<'a>, bits: Term<'a>, half: Scalar) -> Term<'a> {
    if half == Bf16 {
        let unshifted = bits
            .source(Arith::Cast)
            .and_then(|low| low.source(Arith::Shr).filter(|&all| all.scalar() == U32 && (all >> 16).is(low)));
        return unshifted.map_or_else(|| bits.cast(U32) << 16, |all| all & !0xffff).bitcast(F32);
    }
    let (ty, kind) = (bits.ty(), Kind::from(Arith::FromF16));
    let site = Site { kind, operands: [(ty, Form::Unknown)].into_iter().collect(), result: Some(ty.of(F32)) };
    match bits.source(Arith::ToF16) {
        Some(single) if !case.has_site(&site) => round_as_f16(single),
        _ => bits.emit(site.kind, &[bits], site.result),
    }
}

/// The bits of any number, rounded once.
fn narrow(a: Term, half: Scalar) -> Term {
    let single = match a.scalar() {
        F64 => single_to_odd(a),
        // An integer that `f32` does not hold is far beyond `f16`.
        from if from.is_float() || from.bits() <= 16 || half == F16 => a.cast(F32),
        from if from.bits() == 32 => exactly_to_odd(a, F32),
        _ => single_to_odd(exactly_to_odd(a, F64)),
    };
    if half == F16 {
        return single.emit(Arith::ToF16, &[single], Some(single.ty().of(U16)));
    }
    let rounded = carry_rounding(single.unsigned());
    high_half(if a.scalar().is_float() {
        single.equals(single).select(rounded, F32.quiet_nan() as i64)
    } else {
        rounded
    })
}

fn single_to_odd(double: Term) -> Term {
    let bits = double.cast(F32).unsigned();
    let rounded = bits.bitcast(F32).cast(F64);
    let one_if = |truth| Term::select(truth, bits.like(1), 0);
    let toward_zero = bits - one_if(rounded.abs().above(double.abs()));
    (toward_zero | one_if(rounded.with(Arith::Ne, double))).bitcast(F32)
}

/// Rounds the bits of an `f32` to nearest even in their high half. The low half is left as junk.
fn carry_rounding(bits: Term) -> Term {
    bits + 0x7fff + ((bits >> 16) & 1)
}

fn high_half(bits: Term) -> Term {
    (bits >> 16).cast(U16)
}

/// `FromF16` with no instruction for it. No `f32` here is subnormal, as those are slow.
pub fn from_f16(case: Case) -> Option<Term> {
    let [bits] = case.operands().map(|bits| bits.cast(U32));
    let shifted = (bits & 0x7fff) << EXTRA_DIGITS;
    let raised = |exponent: i64| (shifted + (exponent << 23)).bitcast(F32);
    // Going twice as far takes the exponent of infinity to that of infinity.
    let normal = raised(2 * EXTRA_RANGE) * two_to(-EXTRA_RANGE);
    let subnormal = raised(EXTRA_RANGE + 1) - LEAST_NORMAL;
    let magnitude = normal.below(LEAST_NORMAL).select(subnormal, normal);
    Some((magnitude.unsigned() | ((bits & 0x8000) << 16)).bitcast(F32))
}

/// `ToF16` with no instruction for it.
pub fn to_f16(case: Case) -> Option<Term> {
    let [a] = case.operands();
    let magnitude = at_most_overflow(a.abs());
    let offset = rounding_offset(magnitude);
    let digits = (magnitude + offset).signed() - offset.signed();
    let exponent = (offset.signed() >> EXTRA_DIGITS) - ((EXTRA_RANGE + EXTRA_DIGITS + 1) << 10);
    let nan = a.with(Arith::Ne, a).select(a.constant_of(a.ty().of(I32), F16.quiet_nan()), 0);
    Some(((exponent + digits) | nan | ((a.signed() >> 16) & 0x8000)).cast(U16))
}

/// The nearest `f16`, as an `f32`.
fn round_as_f16(a: Term) -> Term {
    let offset = rounding_offset(at_most_overflow(a.abs()));
    set_sign((a.abs() + offset - offset) * two_to(EXTRA_RANGE) * two_to(-EXTRA_RANGE), a)
}

/// A NaN gives the limit too.
fn at_most_overflow(magnitude: Term) -> Term {
    magnitude.below(OVERFLOW).select(magnitude, OVERFLOW)
}

/// The power of two whose last digit is worth as much as the last of an `f16` of this magnitude.
fn rounding_offset(magnitude: Term) -> Term {
    let power = (magnitude.unsigned() & SINGLE_EXPONENT).bitcast(F32);
    power.above(LEAST_NORMAL).select(power, LEAST_NORMAL) * two_to(EXTRA_DIGITS)
}
