// Arithmetic in two `f64`, to about 100 bits. A pair (high, low) stands for their sum.
type Wide = (f64, f64);

const ONE = (1.0, 0.0);
const LN_2 = [0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56, 0x1.7b57a079a1934p-111];
const LN_10 = (0x1.26bb1bbb55516p1, -0x1.f48ad494ea3e9p-53);
const HALF_PI = [0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110];

// The most that `sin` and its kin reduce here. Beyond it they have only their own digits.
const LARGEST_ANGLE = 1e12;

fn wide(a: f64, b: f64) -> Wide {
    let high = a + b;
    let from_b = high - a;
    (high, (a - (high - from_b)) + (b - from_b))
}

fn neg(a: Wide) -> Wide { (-a.0, -a.1) }
fn scaled(a: Wide, power_of_two: f64) -> Wide { (a.0 * power_of_two, a.1 * power_of_two) }
fn below(a: Wide, b: Wide) -> bool { a.0 < b.0 || a.0 == b.0 && a.1 < b.1 }

fn add(a: Wide, b: Wide) -> Wide {
    let (high, low) = (wide(a.0, b.0), wide(a.1, b.1));
    let most = wide(high.0, high.1 + low.0);
    wide(most.0, most.1 + low.1)
}

fn sub(a: Wide, b: Wide) -> Wide { add(a, neg(b)) }

fn mul(a: Wide, b: Wide) -> Wide {
    let high = a.0 * b.0;
    wide(high, fma(a.0, b.0, -high) + (a.0 * b.1 + a.1 * b.0))
}

fn div(a: Wide, b: Wide) -> Wide {
    let high = a.0 / b.0;
    wide(high, (fma(-high, b.0, a.0) + (a.1 - high * b.1)) / b.0)
}

fn root(a: Wide) -> Wide {
    let high = sqrt(a.0);
    if high == 0.0 { (0.0, 0.0) } else { wide(high, (fma(-high, high, a.0) + a.1) / (2.0 * high)) }
}

fn size_of(a: Wide) -> Wide { if a.0 < 0.0 { neg(a) } else { a } }
fn down(a: Wide) -> Wide { if floor(a.0) == a.0 { wide(a.0, floor(a.1)) } else { (floor(a.0), 0.0) } }
fn inwards(a: Wide) -> Wide { scaled(down(size_of(a)), copysign(1.0, a.0)) }

// a - count * unit, for a unit in three parts.
fn reduced(a: Wide, count: f64, unit: [f64; 3]) -> Wide {
    sub(sub(a, mul((count, 0.0), (unit[0], 0.0))), add(mul((count, 0.0), (unit[1], 0.0)), (count * unit[2], 0.0)))
}

// 1 + x / (first (first + 1) …) (1 + x / …), with `factors` numbers in each divisor.
fn series(x: Wide, first: i64, factors: i64, terms: i64) -> Wide {
    let mut total: Wide = ONE;
    let mut k = terms;
    while k != 0 {
        k -= 1;
        let n = (first + factors * k) as f64;
        total = add(ONE, div(mul(total, x), (if factors == 2 { n * (n + 1.0) } else { n }, 0.0)));
    }
    total
}

// exp(a) as a power of two times one more than the second part.
fn exp_parts(a: Wide) -> (f64, Wide) {
    let count = round_even(clamp(a.0 / LN_2[0], -1074.0, 1023.0));
    let rest = reduced(a, count, LN_2);
    (exp2(count), mul(rest, series(rest, 2, 1, 26)))
}

fn exponential(a: Wide) -> Wide {
    let (power, rest) = exp_parts(a);
    if a.0 < -746.0 { (0.0, 0.0) } else { scaled(add(ONE, rest), power) }
}

fn less_one(a: Wide) -> Wide {
    let (power, rest) = exp_parts(a);
    if a.0 < -746.0 { neg(ONE) } else { add(wide(power, -1.0), scaled(rest, power)) }
}

// The inverse functions take one step of Newton's method from the `f64` result.
fn log_one_plus(a: Wide) -> Wide {
    let guess = (log1p(a.0), 0.0);
    let back = less_one(guess);
    add(guess, div(sub(a, back), add(ONE, back)))
}

fn logarithm(a: Wide) -> Wide {
    let count = round_even(clamp(log2(a.0), -1022.0, 1022.0));
    reduced(log_one_plus(sub(scaled(a, exp2(-count)), ONE)), -count, LN_2)
}

fn turned(rest: Wide, quarters: f64) -> (Wide, Wide) {
    let square = neg(mul(rest, rest));
    let (sine, cosine) = (mul(rest, series(square, 2, 2, 14)), series(square, 1, 2, 15));
    let (sine, cosine) = if quarters as i64 & 1 == 0 { (sine, cosine) } else { (cosine, neg(sine)) };
    if quarters as i64 & 2 == 0 { (sine, cosine) } else { (neg(sine), neg(cosine)) }
}

fn sine_cosine(a: Wide) -> (Wide, Wide) {
    let quarters = round_even(a.0 / HALF_PI[0]);
    let (sine, cosine) = turned(reduced(a, quarters, HALF_PI), quarters);
    if abs(a.0) < LARGEST_ANGLE { (sine, cosine) } else { ((sin(a.0), 0.0), (cos(a.0), 0.0)) }
}

fn half_turns(a: Wide) -> (Wide, Wide) {
    let twice = wide(2.0 * (a.0 % 2.0), 2.0 * (a.1 % 2.0));
    let quarters = round_even(twice.0);
    turned(mul(sub(twice, (quarters, 0.0)), (HALF_PI[0], HALF_PI[1])), quarters)
}

fn angle(y: Wide, x: Wide) -> Wide {
    let guess = (atan2(y.0, x.0), 0.0);
    let (sine, cosine) = sine_cosine(guess);
    add(guess, div(sub(mul(y, cosine), mul(x, sine)), add(mul(x, cosine), mul(y, sine))))
}

fn other_side(a: Wide) -> Wide { root(mul(sub(ONE, a), add(ONE, a))) }

// Each op of the IR that has a shadow, by its name.
fn wide_add(a: Wide, b: Wide) -> Wide { add(a, b) }
fn wide_sub(a: Wide, b: Wide) -> Wide { sub(a, b) }
fn wide_mul(a: Wide, b: Wide) -> Wide { mul(a, b) }
fn wide_div(a: Wide, b: Wide) -> Wide { if is_inf(b.0) { (0.0, 0.0) } else { div(a, b) } }
fn wide_rem(a: Wide, b: Wide) -> Wide {
    if abs(a.0) < 1e15 * abs(b.0) { sub(a, mul(inwards(div(a, b)), b)) } else { (a.0 % b.0, 0.0) }
}
fn wide_fma(a: Wide, b: Wide, c: Wide) -> Wide { add(mul(a, b), c) }
fn wide_sqrt(a: Wide) -> Wide { root(a) }
fn wide_cast(a: Wide) -> Wide { a }
fn wide_fence(a: Wide) -> Wide { a }
fn wide_neg(a: Wide) -> Wide { neg(a) }
fn wide_abs(a: Wide) -> Wide { size_of(a) }
fn wide_copysign(a: Wide, b: Wide) -> Wide { scaled(size_of(a), copysign(1.0, b.0)) }
fn wide_min(a: Wide, b: Wide) -> Wide { if below(b, a) { b } else { a } }
fn wide_max(a: Wide, b: Wide) -> Wide { if below(a, b) { b } else { a } }
fn wide_floor(a: Wide) -> Wide { down(a) }
fn wide_ceil(a: Wide) -> Wide { neg(down(neg(a))) }
fn wide_trunc(a: Wide) -> Wide { inwards(a) }
fn wide_round(a: Wide) -> Wide { inwards(add(a, (copysign(0.5, a.0), 0.0))) }
fn wide_round_even(a: Wide) -> Wide { if a.1 == 0.0 { (round_even(a.0), 0.0) } else { wide_round(a) } }
fn wide_exp(a: Wide) -> Wide { exponential(a) }
fn wide_exp2(a: Wide) -> Wide {
    let whole = round_even(a.0);
    scaled(exponential(mul(sub(a, (whole, 0.0)), (LN_2[0], LN_2[1]))), exp2(whole))
}
fn wide_expm1(a: Wide) -> Wide { less_one(a) }
fn wide_log(a: Wide) -> Wide { logarithm(a) }
fn wide_log2(a: Wide) -> Wide { div(logarithm(a), (LN_2[0], LN_2[1])) }
fn wide_log10(a: Wide) -> Wide { div(logarithm(a), LN_10) }
fn wide_log1p(a: Wide) -> Wide { if abs(a.0) < 0.5 { log_one_plus(a) } else { logarithm(add(ONE, a)) } }
fn wide_pow(a: Wide, b: Wide) -> Wide { scaled(exponential(mul(b, logarithm(size_of(a)))), copysign(1.0, pow(a.0, b.0))) }
fn wide_cbrt(a: Wide) -> Wide {
    let guess = (cbrt(a.0), 0.0);
    let square = mul(guess, guess);
    add(guess, div(sub(div(a, square), guess), (3.0, 0.0)))
}
fn wide_hypot(a: Wide, b: Wide) -> Wide {
    let guess = (hypot(a.0, b.0), 0.0);
    let (x, y) = (div(a, guess), div(b, guess));
    mul(guess, root(add(mul(x, x), mul(y, y))))
}
fn wide_sin(a: Wide) -> Wide { sine_cosine(a).0 }
fn wide_cos(a: Wide) -> Wide { sine_cosine(a).1 }
fn wide_tan(a: Wide) -> Wide {
    let (sine, cosine) = sine_cosine(a);
    div(sine, cosine)
}
fn wide_sinpi(a: Wide) -> Wide { half_turns(a).0 }
fn wide_cospi(a: Wide) -> Wide { half_turns(a).1 }
fn wide_asin(a: Wide) -> Wide { angle(a, other_side(a)) }
fn wide_acos(a: Wide) -> Wide { angle(other_side(a), a) }
fn wide_atan(a: Wide) -> Wide { angle(a, ONE) }
fn wide_atan2(y: Wide, x: Wide) -> Wide { angle(y, x) }
fn wide_sinh(a: Wide) -> Wide {
    let gain = less_one(size_of(a));
    scaled(add(gain, div(gain, add(ONE, gain))), copysign(0.5, a.0))
}
fn wide_cosh(a: Wide) -> Wide {
    let rising = exponential(size_of(a));
    scaled(add(rising, div(ONE, rising)), 0.5)
}
fn wide_tanh(a: Wide) -> Wide {
    let loss = less_one(scaled(size_of(a), -2.0));
    scaled(div(loss, add((2.0, 0.0), loss)), copysign(1.0, -a.0))
}
// 2 x exp(-x²) / sqrt(π) times a series with no negative term.
fn wide_erf(a: Wide) -> Wide {
    let square = mul(a, a);
    let mut total: Wide = ONE;
    let mut k = 200;
    while k != 0 {
        total = add(ONE, div(mul(total, square), (k as f64 + 0.5, 0.0)));
        k -= 1;
    }
    let near = div(mul(mul(a, total), exponential(neg(square))), root(scaled((HALF_PI[0], HALF_PI[1]), 0.5)));
    if abs(a.0) < 8.5 { near } else { (copysign(1.0, a.0), 0.0) }
}

fn wide_eq(a: Wide, b: Wide) -> bool { a.0 == b.0 && a.1 == b.1 }
fn wide_ne(a: Wide, b: Wide) -> bool { !wide_eq(a, b) }
fn wide_lt(a: Wide, b: Wide) -> bool { below(a, b) }
fn wide_le(a: Wide, b: Wide) -> bool { below(a, b) || wide_eq(a, b) }

// The shadow of a value, from what has to be added to it.
fn shadow(value: f64, offset: f64) -> Wide { if is_finite(value) { wide(value, offset) } else { (value, 0.0) } }

// What has to be added to a result to give its shadow. One that is no number starts afresh, and so does one that
// differs by no more than the shadow's own round-off.
fn offset(exact: Wide, result: f64) -> f64 {
    let offset = (exact.0 - result) + exact.1;
    if is_finite(offset) && abs(offset) > 0x1p-100 * abs(result) { offset } else { 0.0 }
}

fn relative_error(value: f64, offset: f64) -> f64 { if offset == 0.0 { 0.0 } else { abs(offset / (value + offset)) } }
