//! The ranges of the results of floating-point arithmetic.
//!
//! Rounding keeps order, and each op is monotone in each operand while no operand changes its sign. So the
//! extremes lie at the corners of the operands' pieces, where the op's own definition is evaluated.

use nc_dialects::{Arith, FpModel, Provision, Scalar, can_scale};
use smallvec::SmallVec;

use super::float::{Piece, around};
use super::{FloatRange, math};

/// What may become of an op, besides being rounded to nearest.
#[derive(Clone, Copy)]
pub(super) struct Environment {
    /// It may round in any direction.
    pub directed: bool,
    /// Subnormal operands and results may be taken as zero.
    pub flushes: bool,
    /// A product may go into a sum unrounded.
    pub fuses: bool,
    /// A quotient or a square root may be a few ULP off.
    pub is_loose: bool,
}

impl Environment {
    pub fn of(model: FpModel) -> Environment {
        let is_loose = model.has(Provision::LooseDivision) || model.has(Provision::LooseRoot);
        Environment {
            directed: model.has(Provision::Rounding),
            flushes: false,
            fuses: model.may_fuse(),
            is_loose,
        }
    }

    pub fn flush(self, range: FloatRange) -> FloatRange {
        if self.flushes { range.flushed() } else { range }
    }
}

pub(super) fn transfer(op: Arith, environment: Environment, operands: &[FloatRange]) -> FloatRange {
    let operands: SmallVec<[_; 3]> = operands.iter().map(|&range| environment.flush(range)).collect();
    let (first, scalar) = (operands[0], operands[0].scalar());
    let anything = FloatRange::anything(scalar);
    environment.flush(match op {
        Arith::Fence => first,
        Arith::Neg => first.negated(),
        Arith::Abs => first.abs(),
        // The sign of a NaN is not known.
        Arith::CopySign if operands[1].may_be_nan() => first.with_either_sign(),
        Arith::Rem => remainder(first, operands[1]),
        // Most of a large kernel is this, and so it is answered at once.
        Arith::Add | Arith::Sub | Arith::Mul | Arith::Div | Arith::Fma if operands.contains(&anything) => {
            anything
        }
        Arith::Add => sum(first, operands[1], environment),
        Arith::Sub => sum(first, operands[1].negated(), environment),
        Arith::Mul => {
            let directed = environment.directed || environment.fuses;
            monotone(op, scalar, directed, &operands)
        }
        Arith::Div | Arith::Sqrt if environment.is_loose => {
            loosened(monotone(op, scalar, environment.directed, &operands))
        }
        Arith::Div | Arith::Sqrt | Arith::Fma => monotone(op, scalar, environment.directed, &operands),
        Arith::Scale if is_scalable(first, operands[1]) => {
            monotone(op, scalar, environment.directed, &operands)
        }
        Arith::Mantissa => {
            let mantissas = FloatRange::between(scalar, 1.0, 2.0);
            let of_negatives = FloatRange::point(scalar, -1.0).with_nan(true);
            let is_signed = first.may_be_negative() || first.may_be_nan();
            if is_signed { mantissas.join(of_negatives) } else { mantissas }
        }
        Arith::Exponent
        | Arith::Min
        | Arith::Max
        | Arith::CopySign
        | Arith::Floor
        | Arith::Ceil
        | Arith::Trunc
        | Arith::Round
        | Arith::RoundEven => monotone(op, scalar, false, &operands),
        _ if op.is_math() && !environment.directed => math::transfer(op, &operands),
        _ => anything,
    })
}

fn sum(left: FloatRange, right: FloatRange, environment: Environment) -> FloatRange {
    let scalar = left.scalar();
    let mut sum = monotone(Arith::Add, scalar, environment.directed, &[left, right]);
    if !(environment.directed || left.contains(-0.0) && right.contains(-0.0)) {
        sum = sum.without_negative_zero();
    }
    // An unrounded product may lie beyond the largest float, or below the least.
    match sum.bounds() {
        Some((low, high)) if environment.fuses && (left.may_be_infinite() || right.may_be_infinite()) => {
            sum.join(FloatRange::between(scalar, low, high)).flushed()
        }
        _ if environment.fuses => sum.flushed(),
        _ => sum,
    }
}

/// With room for the 4 ULP of a quotient and those of a root in its divisor. What is finite stays so.
fn loosened(range: FloatRange) -> FloatRange {
    let scalar = range.scalar();
    let widen = |[low, high]: Piece| {
        FloatRange::between(scalar, around(scalar, low, 8)[0], around(scalar, high, 8)[1]).finite()
    };
    range.finite().without_zero().pieces().into_iter().map(widen).fold(range, FloatRange::join)
}

fn is_scalable(value: FloatRange, power: FloatRange) -> bool {
    let scalar = value.scalar();
    let ends = |range: FloatRange| range.pieces().into_iter().flatten().map(|end| scalar.round(end));
    ends(value).all(|value| ends(power).all(|power| can_scale(scalar, value, power)))
}

fn remainder(dividend: FloatRange, divisor: FloatRange) -> FloatRange {
    let scalar = dividend.scalar();
    let most = divisor.magnitudes().map_or(0.0, |(_, most)| most);
    let towards_zero = dividend.pieces().into_iter().filter(|[low, _]| low.is_finite()).map(|[low, high]| {
        let (low, high) = if low.is_sign_negative() { (low.max(-most), -0.0) } else { (0.0, high.min(most)) };
        FloatRange::between(scalar, low, high)
    });
    let nan = !dividend.is_finite() || divisor.may_be_nan() || divisor.may_be_zero();
    towards_zero.fold(FloatRange::empty(scalar), FloatRange::join).with_nan(nan)
}

/// The result of a monotone op, as a `to`.
pub(super) fn monotone(op: Arith, to: Scalar, directed: bool, operands: &[FloatRange]) -> FloatRange {
    let from = operands[0].scalar();
    over_corners(to, operands, |corner| {
        let bits = op.evaluate(from, to, &corner.map(|value| from.round(value)));
        let nearest = to.to_float(bits.expect("the op takes floats"));
        let is_sum = matches!(op, Arith::Add | Arith::Fma);
        if !directed || nearest.is_nan() {
            [nearest; 2]
        } else if !is_exact(op, corner, nearest) {
            let [low, high] = around(to, nearest, 1);
            if is_sum && nearest == 0.0 { [-high.max(-low), high.max(-low)] } else { [low, high] }
        } else if is_sum && nearest == 0.0 {
            [-0.0, 0.0]
        } else {
            [nearest; 2]
        }
    })
}

/// Joins, for each choice of a piece from each operand, all that lies between the values at its corners.
/// `evaluate` bounds the value at one corner. In one choice, it is NaN at all corners or at none.
pub(super) fn over_corners(
    to: Scalar,
    operands: &[FloatRange],
    evaluate: impl Fn([f64; 3]) -> Piece,
) -> FloatRange {
    let pieces = [0, 1, 2].map(|position| match operands.get(position) {
        Some(operand) => operand.pieces(),
        None => [[0.0; 2]].into_iter().collect(),
    });
    let ends = |piece: Piece| piece.into_iter().take(if piece[0] < piece[1] { 2 } else { 1 });
    let mut result = FloatRange::empty(to);
    for &a in &pieces[0] {
        for (b, c) in pieces[1].iter().flat_map(|&b| pieces[2].iter().map(move |&c| (b, c))) {
            let corners = ends(a).flat_map(|a| ends(b).flat_map(move |b| ends(c).map(move |c| [a, b, c])));
            let [low, high] = corners.map(&evaluate).reduce(hull).expect("a piece has an end");
            let between =
                if low.is_nan() { result.with_nan(true) } else { FloatRange::between(to, low, high) };
            result = result.join(between);
        }
    }
    result
}

fn hull(a: Piece, b: Piece) -> Piece {
    [std::cmp::min_by(a[0], b[0], f64::total_cmp), std::cmp::max_by(a[1], b[1], f64::total_cmp)]
}

/// Whether it is plain that the op gives `result` with no rounding.
fn is_exact(op: Arith, [a, b, c]: [f64; 3], result: f64) -> bool {
    // Below this, what is left of a product may itself underflow.
    const SMALL: f64 = 1e-290;
    let is_product = |a: f64, b: f64, product: f64| {
        a == 0.0 || b == 0.0 || product.abs() > SMALL && a.mul_add(b, -product) == 0.0
    };
    let is_sum = |a: f64, b: f64| result - a == b && result - b == a;
    match op {
        _ if [a, b, c].iter().any(|value| value.is_infinite()) => true,
        Arith::Add => is_sum(a, b),
        Arith::Mul => is_product(a, b, result),
        Arith::Div => a == 0.0 || b == 0.0 || result != 0.0 && is_product(result, b, a),
        Arith::Sqrt => is_product(result, result, a),
        Arith::Fma => is_product(a, b, a * b) && is_sum(a * b, c),
        Arith::Cast => result == a,
        _ => false,
    }
}
