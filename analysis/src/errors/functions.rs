//! What each op does to real numbers: its range over a box, its partial derivatives, and where it is undefined.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, LN_2, LN_10, PI};

use nc_dialects::Arith;

use super::Hazard;
use super::bounds::Bounds;

/// The `libm` crate's functions are within 2 ULP. This allows for twice as much.
const SLACK: f64 = 4.0 * f64::EPSILON;

const EITHER_SIGN: Bounds = Bounds::around(1.0);

/// Up to three operands. Those that an op lacks are ignored.
pub type Operands = [Bounds; 3];

/// The range over the part of the box where the op is defined. `is_doubled` says that the first two operands are one.
pub fn range(op: Arith, [x, y, z]: Operands, is_doubled: bool) -> Bounds {
    let each = |function: fn(f64) -> f64| Bounds::new(function(x.low), function(x.high));
    let product = || if is_doubled { x.squared() } else { x * y };
    let from = |least: f64| Bounds::new(x.low.max(least), x.high.max(least));
    let on_unit = Bounds::new(x.low.clamp(-1.0, 1.0), x.high.clamp(-1.0, 1.0));
    match op {
        Arith::Add => x + y,
        Arith::Sub if is_doubled && x.most().is_finite() => Bounds::ZERO,
        Arith::Sub => x - y,
        Arith::Mul => product(),
        Arith::Fma => product() + z,
        Arith::Div => x / y,
        Arith::Rem if x.most() < y.least() => x,
        Arith::Rem => x.hull(Bounds::ZERO).meet(Bounds::around(y.most())),
        Arith::Neg => -x,
        Arith::Abs => x.abs(),
        Arith::Min => Bounds::new(x.low.min(y.low), x.high.min(y.high)),
        Arith::Max => Bounds::new(x.low.max(y.low), x.high.max(y.high)),
        Arith::Sqrt => x.sqrt(),
        Arith::Floor => each(f64::floor),
        Arith::Ceil => each(f64::ceil),
        Arith::Trunc => each(f64::trunc),
        Arith::Round => each(f64::round),
        Arith::RoundEven => each(f64::round_ties_even),
        Arith::CopySign => x.abs() * sign(y),
        Arith::Cast => x,
        Arith::Exp => rising(x, libm::exp).meet(if x.high <= 0.0 { Bounds::UNIT } else { Bounds::POSITIVE }),
        Arith::Exp2 => {
            rising(x, libm::exp2).meet(if x.high <= 0.0 { Bounds::UNIT } else { Bounds::POSITIVE })
        }
        Arith::Expm1 => rising(x, libm::expm1).meet(Bounds::new(-1.0, f64::INFINITY)),
        Arith::Log => rising(from(0.0), libm::log),
        Arith::Log2 => rising(from(0.0), libm::log2),
        Arith::Log10 => rising(from(0.0), libm::log10),
        Arith::Log1p => rising(from(-1.0), libm::log1p),
        Arith::Pow => power(x, y),
        Arith::Cbrt => rising(x, libm::cbrt),
        Arith::Hypot => about(libm::hypot(x.least(), y.least())).hull(about(libm::hypot(x.most(), y.most()))),
        Arith::Sin => wave(x, x / constant(PI) - Bounds::point(0.5), libm::sin),
        Arith::Cos => wave(x, x / constant(PI), libm::cos),
        Arith::SinPi => half_turns(x, 0.5),
        Arith::CosPi => half_turns(x, 0.0),
        Arith::Tan if has_pole(x) => Bounds::ALL,
        Arith::Tan => rising(x, libm::tan),
        Arith::Asin => rising(on_unit, libm::asin),
        Arith::Acos => about(libm::acos(on_unit.high)).hull(about(libm::acos(on_unit.low))),
        Arith::Atan => rising(x, libm::atan),
        Arith::Atan2 if crosses_cut(x, y) => Bounds::around(constant(PI).high),
        Arith::Atan2 => corners(x, y, libm::atan2),
        Arith::Sinh => rising(x, libm::sinh),
        Arith::Cosh => rising(x.abs(), libm::cosh).meet(Bounds::new(1.0, f64::INFINITY)),
        Arith::Tanh => rising(x, libm::tanh).meet(EITHER_SIGN),
        Arith::Erf => rising(x, libm::erf).meet(EITHER_SIGN),
        _ => Bounds::ALL,
    }
}

/// What the op's own result can never leave, however it is rounded.
pub fn codomain(op: Arith) -> Bounds {
    match op {
        Arith::Sin | Arith::Cos | Arith::SinPi | Arith::CosPi | Arith::Tanh | Arith::Erf => EITHER_SIGN,
        _ => Bounds::ALL,
    }
}

/// Bounds on each difference quotient within the box. They are infinite where the op jumps or is undefined.
pub fn partials(op: Arith, operands @ [x, y, _]: Operands) -> Operands {
    let (one, of) = (Bounds::ONE, |op: Arith| range(op, operands, false));
    let two = |first: Bounds, second: Bounds| [first, second, Bounds::ZERO];
    let only = |first: Bounds| two(first, Bounds::ZERO);
    let is_smooth = || of(op).as_point().is_some();
    let picks = |first: bool, second: bool| match (first, second) {
        (true, _) => two(one, Bounds::ZERO),
        (_, true) => two(Bounds::ZERO, one),
        _ => two(Bounds::UNIT, Bounds::UNIT),
    };
    match op {
        Arith::Add => two(one, one),
        Arith::Sub => two(one, -one),
        Arith::Mul => two(y, x),
        Arith::Fma => [y, x, one],
        Arith::Neg => only(-one),
        Arith::Cast => only(one),
        Arith::Abs => only(sign(x)),
        Arith::Min => picks(x.high <= y.low, y.high <= x.low),
        Arith::Max => picks(x.low >= y.high, y.low >= x.high),
        _ if hazard(op, operands).is_some() => [Bounds::ALL; 3],
        Arith::Div => two(one / y, -(x / y / y)),
        Arith::Rem => {
            let whole = range(Arith::Trunc, [x / y; 3], false);
            if whole.as_point().is_some() { two(one, -whole) } else { [Bounds::ALL; 3] }
        }
        Arith::Sqrt => only(Bounds::point(0.5) / x.sqrt()),
        Arith::Floor | Arith::Ceil | Arith::Trunc | Arith::Round | Arith::RoundEven if is_smooth() => {
            only(Bounds::ZERO)
        }
        Arith::CopySign => two(sign(x) * sign(y), if y.contains(0.0) { Bounds::ALL } else { Bounds::ZERO }),
        Arith::Exp => only(of(op)),
        Arith::Exp2 => only(of(op) * constant(LN_2)),
        Arith::Expm1 => only(of(Arith::Exp)),
        Arith::Log => only(one / x),
        Arith::Log2 => only(one / x / constant(LN_2)),
        Arith::Log10 => only(one / x / constant(LN_10)),
        Arith::Log1p => only(one / (one + x)),
        Arith::Pow => {
            two(y * power(x, y - one), if x.low > 0.0 { of(op) * of(Arith::Log) } else { Bounds::ALL })
        }
        Arith::Cbrt => only(one / (Bounds::point(3.0) * of(op).squared())),
        Arith::Hypot => two((x / of(op)).meet(EITHER_SIGN), (y / of(op)).meet(EITHER_SIGN)),
        Arith::Sin => only(of(Arith::Cos)),
        Arith::Cos => only(-of(Arith::Sin)),
        Arith::SinPi => only(constant(PI) * of(Arith::CosPi)),
        Arith::CosPi => only(-constant(PI) * of(Arith::SinPi)),
        Arith::Tan => only(one + of(op).squared()),
        Arith::Asin => only(one / (one - x.squared()).sqrt()),
        Arith::Acos => only(-one / (one - x.squared()).sqrt()),
        Arith::Atan => only(one / (one + x.squared())),
        Arith::Atan2 if !crosses_cut(x, y) => {
            let norm = x.squared() + y.squared();
            two(y / norm, -x / norm)
        }
        Arith::Sinh => only(of(Arith::Cosh)),
        Arith::Cosh => only(of(Arith::Sinh)),
        Arith::Tanh => only(one / of(Arith::Cosh).squared()),
        Arith::Erf => only(constant(FRAC_2_SQRT_PI) * rising(-x.squared(), libm::exp)),
        _ => [Bounds::ALL; 3],
    }
}

/// Why the op may be undefined somewhere in the box.
pub fn hazard(op: Arith, [x, y, _]: Operands) -> Option<Hazard> {
    let (divides, leaves) = match op {
        Arith::Div | Arith::Rem => (y.contains(0.0), false),
        Arith::Sqrt => (false, x.low < 0.0),
        Arith::Log | Arith::Log2 | Arith::Log10 => (false, x.low <= 0.0),
        Arith::Log1p => (false, x.low <= -1.0),
        Arith::Asin | Arith::Acos => (false, x.most() > 1.0),
        Arith::Pow => (x.contains(0.0) && y.low < 0.0, x.low < 0.0 && whole_number(y).is_none()),
        Arith::Tan => (has_pole(x), false),
        Arith::Sin | Arith::Cos | Arith::SinPi | Arith::CosPi => (false, x.most().is_infinite()),
        _ => (false, false),
    };
    divides.then_some(Hazard::DivisionByZero).or(leaves.then_some(Hazard::Domain))
}

/// Whether a function of one operand is 0 at 0, so that it can keep a relative error there.
pub fn passes_through_zero(op: Arith) -> bool {
    use Arith::{Asin, Atan, Erf, Expm1, Log1p, Sin, SinPi, Sinh, Tan, Tanh};
    matches!(op, Expm1 | Log1p | Sin | SinPi | Tan | Asin | Atan | Sinh | Tanh | Erf)
}

/// The true value of a function whose result from `libm` is this. A zero keeps its side.
fn about(value: f64) -> Bounds {
    let size = value.abs().min(f64::MAX);
    let size =
        Bounds::new((size * (1.0 - SLACK)).next_down().max(0.0), (value.abs() * (1.0 + SLACK)).next_up());
    if value.is_sign_negative() { -size } else { size }
}

fn constant(nearest: f64) -> Bounds {
    Bounds::new(nearest.next_down(), nearest.next_up())
}

/// Each of these functions is exact at 0, unless its result there is a part of pi, and a logarithm is at 1.
fn at(x: f64, function: fn(f64) -> f64) -> Bounds {
    let value = function(x);
    if x == 0.0 && value != FRAC_PI_2 || x == 1.0 && value == 0.0 {
        Bounds::point(value)
    } else {
        about(value)
    }
}

fn rising(x: Bounds, function: fn(f64) -> f64) -> Bounds {
    Bounds::new(at(x.low, function).low, at(x.high, function).high)
}

fn corners(x: Bounds, y: Bounds, function: fn(f64, f64) -> f64) -> Bounds {
    let values = [x.low, x.high].into_iter().flat_map(|x| [y.low, y.high].map(|y| about(function(x, y))));
    values.fold(Bounds::EMPTY, Bounds::hull)
}

fn sign(x: Bounds) -> Bounds {
    Bounds::new(if x.low > 0.0 { 1.0 } else { -1.0 }, if x.high < 0.0 { -1.0 } else { 1.0 })
}

fn whole_number(x: Bounds) -> Option<f64> {
    x.as_point().filter(|value| value.fract() == 0.0)
}

fn power(x: Bounds, y: Bounds) -> Bounds {
    let of_size = |size: Bounds| corners(size, y, libm::pow);
    let [positive, negative] = [x, -x].map(|side| side.meet(Bounds::POSITIVE).abs());
    match whole_number(y) {
        Some(0.0) => Bounds::ONE,
        Some(1.0) => x,
        Some(2.0) => x.squared(),
        Some(power) if power % 2.0 == 0.0 => of_size(x.abs()),
        Some(_) if x.high < 0.0 => -of_size(negative),
        Some(_) if x.low < 0.0 => of_size(positive).hull(-of_size(negative)),
        None if x.low < 0.0 => Bounds::around(of_size(x.abs()).high),
        _ => of_size(positive),
    }
}

/// A function that is 1 where `phase` is even, -1 where it is odd, and monotone between.
fn wave(x: Bounds, phase: Bounds, function: fn(f64) -> f64) -> Bounds {
    if phase.width() >= 2.0 || phase.most().is_infinite() {
        return EITHER_SIGN;
    }
    with_crests(at(x.low, function).hull(at(x.high, function)), phase)
}

fn with_crests(ends: Bounds, phase: Bounds) -> Bounds {
    let crests =
        [0.0, 1.0].map(|offset| phase.low.ceil() + offset).into_iter().filter(|&turn| turn <= phase.high);
    crests
        .map(|turn| Bounds::point(if turn % 2.0 == 0.0 { 1.0 } else { -1.0 }))
        .fold(ends, Bounds::hull)
        .meet(EITHER_SIGN)
}

/// `cos(pi * (x - shift))`, for a shift of 0 or a half.
fn half_turns(x: Bounds, shift: f64) -> Bounds {
    if x.width() >= 2.0 || x.most() > 1e15 {
        return EITHER_SIGN;
    }
    let value = |x: f64| {
        let quarter = (2.0 * x).round();
        let (rest, turn) = (x - quarter / 2.0, (quarter - 2.0 * shift).rem_euclid(4.0));
        let angle = Bounds::point(rest) * constant(PI);
        let size = if turn % 2.0 == 0.0 {
            at(angle.most(), libm::cos).hull(at(angle.least(), libm::cos))
        } else {
            rising(angle, libm::sin)
        };
        if turn == 1.0 || turn == 2.0 { -size } else { size }
    };
    with_crests(value(x.low).hull(value(x.high)), x - Bounds::point(shift))
}

fn has_pole(x: Bounds) -> bool {
    let phase = x / constant(PI) - Bounds::point(0.5);
    phase.low.ceil() <= phase.high
}

/// Whether a box of `atan2` touches the origin, or the negative axis where the angle jumps.
fn crosses_cut(y: Bounds, x: Bounds) -> bool {
    y.contains(0.0) && x.low <= 0.0
}
