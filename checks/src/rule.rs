//! What makes an event at a site, in terms of the [magnitudes](crate::watches::magnitude) of its numbers.

use nc_dialects::{Arith, ArithShape, Checks, Event, Events, Operation, Scalar, Site};

/// The part of the exponents, at each end, in which a number is a latent overflow or underflow.
const DANGER_ZONE: f64 = 0.05;

/// The magnitudes at which the classes of one type begin.
#[derive(Clone, Copy)]
pub struct Limits {
    pub normal: i64,
    /// Above the latent underflows.
    pub safe: i64,
    /// Of a latent overflow.
    pub huge: i64,
    pub infinity: i64,
    pub sign: i64,
}

impl Limits {
    pub fn of(scalar: Scalar) -> Limits {
        let (normal, infinity) = (1 << (scalar.digits() - 1), scalar.infinity() as i64);
        let zone = ((infinity / normal + 1) as f64 * DANGER_ZONE) as i64 * normal;
        Limits {
            normal,
            safe: normal + zone,
            huge: infinity - zone,
            infinity,
            sign: scalar.sign_bit() as i64,
        }
    }
}

/// Each `u8` is a set of operands, a bit for each.
#[derive(Clone, Copy)]
pub struct Rule {
    /// Those that can happen here, and are asked for.
    pub events: Events,
    pub is_input: bool,
    pub result: Limits,
    pub operand: Limits,
    /// A result of zero has underflowed if all operands are finite, the first set are not zero, and the second are.
    pub underflow: Option<[u8; 2]>,
    pub divisor: u8,
    /// Those that the result may be the small remainder of.
    pub cancelled: u8,
    /// How far below them it then is, at least.
    pub gap: i64,
}

impl Rule {
    pub fn new(site: &Site, checks: Checks) -> Rule {
        let operand = site.operands.first().copied().unwrap_or(site.result);
        let result = if site.result.is_float() { site.result } else { operand };
        let (is_input, count) =
            (matches!(site.operation, Operation::Read | Operation::Entry), site.operands.len());
        let underflow = match site.operation {
            Operation::Arith(Arith::Mul) => Some([0b11, 0]),
            Operation::Arith(Arith::Fma) => Some([0b11, 0b100]),
            Operation::Arith(Arith::Div | Arith::Pow | Arith::Atan2 | Arith::Cast) if count > 0 => {
                Some([0b1, 0])
            }
            Operation::Arith(Arith::Exp | Arith::Exp2) => Some([0, 0]),
            Operation::Total(Arith::Mul) => Some([0b10, 0]),
            _ => None,
        };
        let divisor = match site.operation {
            Operation::Arith(Arith::Div) => 0b10,
            Operation::Complex(Arith::Div) => 0b11 << (count - 2),
            _ => 0,
        };
        let cancelled = match site.operation {
            Operation::Arith(Arith::Add | Arith::Sub) => 0b11,
            Operation::Arith(Arith::Fma) => 0b100,
            Operation::Total(Arith::Add) => 0b1,
            _ => 0,
        };
        let comparison = match site.operation {
            Operation::Arith(op) | Operation::Complex(op) if op.shape() == ArithShape::Compare => Some(op),
            _ => None,
        };
        let can_happen = |event: Event| match event {
            Event::Equality => matches!(comparison, Some(Arith::Eq | Arith::Ne)),
            Event::Flip => comparison.is_some() && count == 2,
            _ if comparison.is_some() => false,
            Event::Nan | Event::PosInf | Event::NegInf | Event::Subnormal => true,
            Event::DivZero => divisor != 0,
            Event::Underflow => underflow.is_some(),
            Event::Cancellation => cancelled != 0,
            Event::LatentOverflow | Event::LatentUnderflow | Event::Error | Event::Exponent => !is_input,
        };
        let position = Scalar::FLOATS.iter().position(|&float| float == result).expect("a site has floats");
        let lost_bits = (f64::from(checks.lost_digits[position]) * 10_f64.log2()) as i64;
        let (events, result, operand) =
            (checks.events.filter(can_happen), Limits::of(result), Limits::of(operand));
        // Only a result of zero has lost more bits than there are.
        let gap = lost_bits.min(result.normal.ilog2() as i64 + 2) * result.normal;
        Rule { events, is_input, result, operand, underflow, divisor, cancelled, gap }
    }
}

/// The operands in a set.
pub fn chosen<T: Copy>(set: u8, operands: &[T]) -> impl Iterator<Item = T> {
    operands
        .iter()
        .enumerate()
        .filter(move |(position, _)| set >> position & 1 != 0)
        .map(|(_, &operand)| operand)
}
