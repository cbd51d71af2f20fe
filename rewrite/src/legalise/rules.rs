//! The ways to expand each op.
//!
//! No chain of rules leads from an op back to itself. Where two ops can each be made of the other, one
//! of the two rules demands that the target [has](Case::has) what it uses.

use nc_dialects::{Arith, Kind, Memory, Vector};

use super::site::{Form, Site};
use super::term::{Case, Term};
use super::{
    binades, bit_count, cast, compare, divide, float, fma, half, integer, lanes, lookup, memory, multiply,
    pairs, retype, shift,
};

/// Makes what stands for an op, or declines. For an op with no result it returns any value.
pub type Rule = fn(Case) -> Option<Term>;

pub fn may_expand(kind: &Kind) -> bool {
    !alternatives(kind).is_empty()
}

/// A rule that, if it applies, beats even the target's own instruction.
pub fn shortcut(site: &Site) -> Option<Rule> {
    let Some((ty, Form::Constant(_))) = site.operands.last() else { return None };
    match &site.kind {
        Kind::Arith(_) if !ty.scalar.is_integer() => None,
        Kind::Arith(Arith::Div) => Some(divide::quotient_by_constant),
        Kind::Arith(Arith::Rem) => Some(divide::remainder_by_constant),
        Kind::Arith(Arith::Mul) if ty.is_vector() => Some(multiply::by_power_of_two),
        Kind::Memory(Memory::Read(_) | Memory::Write(_)) => Some(memory::whole),
        _ => None,
    }
}

/// The rules to choose from when the target lacks an op. Arithmetic can also go lane by lane.
pub fn alternatives(kind: &Kind) -> &'static [Rule] {
    match kind {
        Kind::Arith(op) => arithmetic(*op),
        Kind::Memory(Memory::Read(_) | Memory::Write(_)) => {
            &[memory::constant_runs, memory::first_lanes, memory::each_lane]
        }
        Kind::Memory(Memory::Gather(_) | Memory::Scatter(_)) => &[memory::wider_indices, memory::each_lane],
        Kind::Vector(Vector::Lookup(_)) => &[
            lookup::in_parts,
            lookup::in_planes,
            lookup::in_narrower_lanes::<32, false>,
            lookup::in_narrower_lanes::<8, false>,
            lookup::in_narrower_lanes::<8, true>,
        ],
        Kind::Vector(Vector::Pick) => &[lanes::pick],
        Kind::Vector(Vector::Compress) => &[lanes::compress],
        Kind::Vector(Vector::Count) => &[lanes::count],
        Kind::Vector(Vector::Pack) => &[pairs::pack],
        Kind::Memory(_) | Kind::Const(_) | Kind::Control(_) | Kind::Vector(_) | Kind::Machine(_) => &[],
    }
}

fn arithmetic(op: Arith) -> &'static [Rule] {
    use retype::{flip_sign_bits, other_signedness, widen};
    match op {
        Arith::Add | Arith::Sub | Arith::And | Arith::Or | Arith::Xor => &[other_signedness, widen],
        Arith::Mul => &[
            other_signedness,
            multiply::by_two_shifts,
            multiply::bytes_in_pairs,
            multiply::words_in_pairs,
            multiply::of_extended,
            multiply::from_halves,
            widen,
        ],
        Arith::MulHigh => &[
            multiply::high_bytes_in_pairs,
            multiply::words_in_pairs,
            multiply::high_from_halves,
            multiply::high_of_other_signedness,
            widen,
        ],
        Arith::MulHalves => &[multiply::halves],
        Arith::Average => &[integer::average_as_unsigned, integer::average],
        Arith::MulRound => &[multiply::rounded],
        Arith::AddPairs => &[pairs::add_by_dot, pairs::add],
        Arith::DotPairs => &[pairs::dot],
        Arith::DotBytes => &[pairs::dot_bytes],
        Arith::SumDistances => &[pairs::sum_distances],
        Arith::Div => &[divide::through_floats, widen],
        Arith::Rem => &[divide::from_quotient, float::remainder, widen],
        Arith::Neg => &[integer::negate, float::sign],
        Arith::Abs => &[integer::abs_by_max, integer::abs_by_min, integer::abs_by_sign, float::sign, widen],
        Arith::CopySign => &[float::sign],
        Arith::Min | Arith::Max => &[
            integer::extreme_by_select,
            integer::extreme_by_saturation,
            flip_sign_bits,
            widen,
            float::extreme_with_constant,
            float::extreme,
        ],
        Arith::Fence | Arith::Rarely => &[float::unfenced],
        Arith::Fma => &[fma::single, fma::double],
        Arith::Floor | Arith::Ceil | Arith::Trunc | Arith::Round | Arith::RoundEven => &[float::round],
        Arith::Scale => &[binades::scale],
        Arith::Exponent => &[binades::exponent],
        Arith::Mantissa => &[binades::mantissa],
        Arith::Not => &[integer::not],
        Arith::Shl => &[
            other_signedness,
            shift::by_doubling,
            shift::bytes_in_pairs,
            shift::by_multiplying,
            shift::bit_by_bit,
            widen,
        ],
        Arith::Shr => {
            &[shift::sign_fill, shift::bytes_in_pairs, shift::signed_from_unsigned, shift::bit_by_bit, widen]
        }
        Arith::AddSat | Arith::SubSat => &[integer::saturate_by_clamp, integer::saturate_by_select, widen],
        Arith::AbsDiff => &[
            integer::distance_by_extremes,
            integer::distance_by_saturation,
            integer::distance_by_select,
            widen,
        ],
        Arith::Popcount => &[other_signedness, bit_count::ones, widen],
        Arith::LeadingZeros => &[
            other_signedness,
            bit_count::leading_by_exponent,
            bit_count::leading_from_halves,
            bit_count::leading_by_smearing,
            widen,
        ],
        Arith::TrailingZeros => {
            &[other_signedness, bit_count::trailing_by_popcount, bit_count::trailing_by_leading, widen]
        }
        Arith::Eq | Arith::Ne => &[other_signedness, compare::opposite, compare::equal_halves, widen],
        Arith::Lt | Arith::Le => &[
            compare::next_constant,
            compare::opposite,
            compare::by_minimum,
            compare::by_saturation,
            compare::by_borrow,
            flip_sign_bits,
            widen,
        ],
        Arith::Select => &[compare::select_bools, other_signedness],
        Arith::Cast => &[
            cast::from_bool,
            cast::through_signed,
            cast::unsigned_by_halving,
            cast::from_u32_in_parts,
            cast::from_64_bits_in_parts,
            cast::by_clamping,
            cast::by_clamping_first,
            cast::to_unsigned_by_offset,
            cast::to_integer_in_mantissa,
        ],
        Arith::Chop => &[cast::chop],
        Arith::FromF16 => &[half::from_f16],
        Arith::ToF16 => &[half::to_f16],
        Arith::Sqrt | Arith::Bitcast | Arith::Pin => &[],
        nc_dialects::estimate_ops!() | nc_dialects::math_ops!() => &[],
    }
}
