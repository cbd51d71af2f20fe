//! Products of integers, and their high halves.

use nc_dialects::{Arith, Scalar};

use super::pairs::low_half;
use super::retype::opposite;
use super::site::Form;
use super::term::{Case, Term, require};

pub fn by_power_of_two(case: Case) -> Option<Term> {
    let [a, b] = case.integers()?;
    let factor = b.uniform().filter(|factor| factor.is_power_of_two())?;
    Some(a << i64::from(factor.ilog2()))
}

/// For a factor that is the sum or the difference of two powers of two.
pub fn by_two_shifts(case: Case) -> Option<Term> {
    let [a, b] = case.integers()?;
    let factor = b.uniform().filter(|&factor| factor != 0)?;
    let lowest = 1 << factor.trailing_zeros();
    let times = |power: u64| match power & a.scalar().all_ones() {
        0 => Some(a.like(0)),
        power => power.is_power_of_two().then(|| a << i64::from(power.ilog2())),
    };
    let low = times(lowest)?;
    times(factor - lowest).map(|high| high + low).or_else(|| Some(times(factor.wrapping_add(lowest))? - low))
}

/// Multiplies the even bytes and the odd bytes apart, in lanes of 16 bits.
pub fn bytes_in_pairs(case: Case) -> Option<Term> {
    require(case.ty().is_vector() && case.scalar().bits() == 8)?;
    let [a, b] = case.integers()?.map(|term| term.pairs(Scalar::U16));
    Some((((a * b) & 0xff) | ((a >> 8) * (b & 0xff00))).unpair(case.ty()))
}

pub fn high_bytes_in_pairs(case: Case) -> Option<Term> {
    require(case.ty().is_vector() && case.scalar().bits() == 8)?;
    let [a, b] = case.operands().map(|term| term.pairs(Scalar::integer(16, case.scalar().is_signed())));
    let even = a.with(Arith::MulHalves, b).unsigned();
    let odd = ((a >> 8) * (b >> 8)).unsigned();
    Some(((even >> 8) | (odd & 0xff00)).unpair(case.ty()))
}

/// The same for lanes of 32 bits, which gives both halves of each product.
pub fn words_in_pairs(case: Case) -> Option<Term> {
    let side = u32::from(case.op() == Arith::MulHigh);
    let wide = Scalar::integer(64, side == 1 && case.scalar().is_signed());
    require(case.ty().is_vector() && case.scalar().bits() == 32 && case.has(Arith::MulHalves, wide))?;
    let even = case.integers::<2>()?.map(|term| term.pairs(wide));
    let odd = even.map(|term| (term.unsigned() >> 32).bitcast(wide));
    let products = [even, odd].map(|[a, b]| a.with(Arith::MulHalves, b).bitcast(case.scalar()));
    let padded = products[0].lanes();
    Some(Term::permute(&products, (0..case.ty().lanes).map(|lane| lane % 2 * padded + lane / 2 * 2 + side)))
}

/// Two operands of 64 bits as unsigned, if the target multiplies their halves.
fn wide_operands(case: Case) -> Option<[Term; 2]> {
    require(case.scalar().bits() == 64 && case.has(Arith::MulHalves, Scalar::U64))?;
    Some(case.integers()?.map(Term::unsigned))
}

fn low_product<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    if b.uniform() == Some(0) { b } else { a.with(Arith::MulHalves, b) }
}

/// For factors that fit the low halves of their lanes.
pub fn of_extended(case: Case) -> Option<Term> {
    let [a, b] = case.integers()?;
    require(case.scalar().bits() == 64)?;
    let fits = |form: &Form, half: Scalar| {
        let (lowest, highest) = half.integer_range();
        let within = |number: i128| (lowest..=highest).contains(&number);
        match form {
            Form::Extended(from) => <[i128; 2]>::from(from.integer_range()).into_iter().all(within),
            Form::Constant(lanes) => lanes.iter().all(|&bits| within(Scalar::I64.to_integer(bits))),
            Form::Unknown | Form::FirstLanes | Form::SplatCount => false,
        }
    };
    let is_possible = |&is_signed: &bool| {
        case.has(Arith::MulHalves, Scalar::integer(64, is_signed))
            && case.site.operands.iter().all(|(_, form)| fits(form, Scalar::integer(32, is_signed)))
    };
    let wide = Scalar::integer(
        64,
        [case.scalar().is_signed(), !case.scalar().is_signed()].into_iter().find(is_possible)?,
    );
    Some(a.bitcast(wide).with(Arith::MulHalves, b.bitcast(wide)).bitcast(case.scalar()))
}

pub fn from_halves(case: Case) -> Option<Term> {
    let [a, b] = wide_operands(case)?;
    let cross = low_product(a >> 32, b) + low_product(a, b >> 32);
    Some((low_product(a, b) + (cross << 32)).bitcast(case.scalar()))
}

/// Long multiplication. A product of halves leaves room to add one more half.
pub fn high_from_halves(case: Case) -> Option<Term> {
    let [a, b] = wide_operands(case).filter(|_| !case.scalar().is_signed())?;
    let first = low_product(a >> 32, b) + (low_product(a, b) >> 32);
    let second = low_product(a, b >> 32) + (first & 0xffff_ffff);
    Some(low_product(a >> 32, b >> 32) + (first >> 32) + (second >> 32))
}

/// Reading a negative operand as unsigned adds the other operand to the high half.
pub fn high_of_other_signedness(case: Case) -> Option<Term> {
    let other = opposite(case.scalar())?;
    require(!other.is_signed() || case.has(Arith::MulHigh, other))?;
    let [a, b] = case.operands();
    let high = a.bitcast(other).with(Arith::MulHigh, b.bitcast(other)).bitcast(a.scalar());
    let excess = (a.sign_mask() & b) + (b.sign_mask() & a);
    Some(if other.is_signed() { high + excess } else { high - excess })
}

pub fn halves(case: Case) -> Option<Term> {
    let [a, b] = case.operands().map(low_half);
    Some(a * b)
}

/// The top two bits of the low half of the product give the last bit and the rounding.
pub fn rounded(case: Case) -> Option<Term> {
    let [a, b] = case.operands();
    let top = (a * b).unsigned() >> (a.width() - 2);
    Some((a.with(Arith::MulHigh, b) << 1) + ((top + 1) >> 1).signed())
}
