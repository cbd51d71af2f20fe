//! `f16` and `bf16`, against a method that rounds nothing: it searches the ties between their values, and
//! compares the true result with each in exact arithmetic.

use std::cmp::Ordering;

use fastrand::Rng;
use nc_dialects::Scalar::{Bf16, F16, F32, F64, I64, U64};
use nc_dialects::{Arith, Scalar};

/// The value of a positive bit pattern, from the definition. That of infinity is the next power of two.
fn magnitude(half: Scalar, bits: u64) -> f64 {
    let (one, least) = if half == F16 { (1024, -24) } else { (128, -133) };
    let (exponent, fraction) = (bits / one, bits % one);
    (fraction + one * exponent.min(1)) as f64 * 2f64.powi(least + exponent.max(1) as i32 - 1)
}

fn tie_above(half: Scalar, bits: u64) -> f64 {
    f64::midpoint(magnitude(half, bits), magnitude(half, bits + 1))
}

/// The bits nearest to a positive number, which `compare` sets against any other.
fn nearest(half: Scalar, compare: impl Fn(f64) -> Ordering) -> u64 {
    let (mut low, mut high) = (0, if half == F16 { 0x7c00 } else { 0x7f80 });
    while low < high {
        let middle = (low + high) / 2;
        match compare(tie_above(half, middle)) {
            Ordering::Less => high = middle,
            Ordering::Equal => return middle + middle % 2,
            Ordering::Greater => low = middle + 1,
        }
    }
    low
}

/// How the exact sum compares with zero. It is added up in digits of 64 bits.
fn sign_of_sum(terms: &[f64]) -> Ordering {
    let mut digits = [0i128; 33];
    for term in terms.iter().filter(|&&term| term != 0.0) {
        let (place, mantissa) = (term.abs().to_bits() >> 52, term.to_bits() % (1 << 52) + (1 << 52));
        digits[place as usize / 64] += (term.signum() as i128 * i128::from(mantissa)) << (place % 64);
    }
    for place in 0..32 {
        digits[place + 1] += digits[place] >> 64;
        digits[place] &= i128::from(u64::MAX);
    }
    digits.iter().rfind(|&&digit| digit != 0).map_or(Ordering::Equal, |digit| digit.cmp(&0))
}

fn exact(op: Arith, half: Scalar, [a, b, c]: [f64; 3]) -> u64 {
    let (terms, rough) = match op {
        Arith::Add => ([a, b], a + b),
        Arith::Sub => ([a, -b], a - b),
        Arith::Mul => ([a * b, 0.0], a * b),
        Arith::Fma => ([a * b, c], a * b + c),
        Arith::Div => ([0.0; 2], a / b),
        _ => ([0.0; 2], a.sqrt()),
    };
    if rough == 0.0 || !rough.is_finite() {
        return half.round(rough);
    }
    let [first, second] = terms.map(|term| term * rough.signum());
    let bits = nearest(half, |tie| match op {
        Arith::Div => a.abs().total_cmp(&(tie * b.abs())),
        Arith::Sqrt => a.total_cmp(&(tie * tie)),
        _ => sign_of_sum(&[first, second, -tie]),
    });
    bits | u64::from(rough < 0.0) << 15
}

#[test]
fn arithmetic_rounds_once() {
    let mut rng = Rng::with_seed(1);
    for half in [F16, Bf16] {
        let special = half.special_values();
        for _ in 0..8000 {
            let operands = [(); 3].map(|()| match rng.u32(..4) {
                0 => special[rng.usize(..special.len())],
                1 => half.round(rng.i32(-600..600).into()),
                _ => rng.u64(..1 << 16),
            });
            for op in [Arith::Add, Arith::Sub, Arith::Mul, Arith::Div, Arith::Sqrt, Arith::Fma] {
                let found = op.evaluate(half, half, &operands[..op.arity()]).unwrap();
                let wanted = exact(op, half, operands.map(|bits| half.to_float(bits)));
                assert!(half.same(found, wanted), "{op:?} {half} {operands:x?}: {found:x}, not {wanted:x}");
            }
        }
    }
}

#[test]
fn every_value_and_every_tie_converts() {
    for half in [F16, Bf16] {
        let from = |wide: Scalar, bits: u64| Arith::Cast.evaluate(wide, half, &[bits]).unwrap();
        for bits in 0..half.infinity() {
            for (sign, factor) in [(0, 1.0), (0x8000, -1.0)] {
                let (value, tie) = (factor * magnitude(half, bits), factor * tie_above(half, bits));
                assert_eq!(half.to_float(bits | sign).to_bits(), value.to_bits());
                for wide in [F32, F64] {
                    let tie = wide.round(tie);
                    let found = [wide.round(value), tie - 1, tie, tie + 1].map(|bits| from(wide, bits));
                    assert_eq!(found, [bits, bits, bits + bits % 2, bits + 1].map(|bits| bits | sign));
                }
            }
            let tie = tie_above(half, bits);
            if tie.fract() == 0.0 && tie < u64::MAX as f64 {
                let tie = tie as u64;
                let found = [tie - 1, tie, tie + 1].map(|integer| from(U64, integer));
                assert_eq!(found, [bits, bits + bits % 2, bits + 1]);
                assert!(tie >> 63 == 1 || from(I64, !tie) == (bits + 1) | 0x8000);
            }
        }
        assert!((half.infinity() + 1..0x8000).all(|bits| half.to_float(bits).is_nan()));
    }
}

#[test]
fn every_value_reads_back_from_its_text() {
    for half in [F16, Bf16] {
        assert_eq!((0..1 << 16).find(|&bits| half.parse(&half.format(bits)) != Some(bits)), None);
    }
    let texts = [0x2e66, 0x3c01, 0x7bff, 1, 0x8000, 0xfc00, 0x2400].map(|bits| F16.format(bits));
    assert_eq!(texts, ["0.1", "1.001", "65500.0", "6e-8", "-0.0", "-inf", "0.01563"]);
    assert_eq!([0x4049, 0x7f7f].map(|bits| Bf16.format(bits)), ["3.14", "3.39e38"]);
}

#[test]
fn digits_beyond_those_of_f64_break_a_tie() {
    for half in [F16, Bf16] {
        for bits in (0..half.infinity()).step_by(37).chain([half.infinity() - 1]) {
            let tie = format!("{:.150}", tie_above(half, bits));
            let last = tie.rfind(|digit| !matches!(digit, '0' | '.')).unwrap();
            let lowered = char::from(tie.as_bytes()[last] - 1);
            let below = format!("{}{lowered}{}", &tie[..last], tie[last + 1..].replace('0', "9"));
            let texts =
                [format!("-{below}"), below, format!("{tie}e0"), format!("{tie}1"), format!("-{tie}1")];
            let wanted = [bits | 0x8000, bits, bits + bits % 2, bits + 1, (bits + 1) | 0x8000];
            assert_eq!(texts.map(|text| half.parse(&text).unwrap()), wanted, "{tie}");
        }
    }
}
