// Every operator and exact built-in function of floats, in a loop and on scalars.
// types: f32 f64 f16 bf16
type T = f32;

fn arithmetic_of(a: T, b: T) -> [T; 9] {
    [a + b, a - b, a * b, a / b, min(a, b), max(a, b), sqrt(a), copysign(a, b), clamp(a, -1.0, b)]
}

fn roundings_of(a: T) -> [T; 5] {
    [floor(a), ceil(a), trunc(a), round(a), round_even(a)]
}

fn tests_of(a: T, b: T) -> [bool; 9] {
    [a == b, a != b, a < b, a <= b, a > b, a >= b, is_nan(a), is_inf(a), is_finite(a)]
}

// run: n=1 a=9 b=-2 -> y=7,11,-18,-4.5,-2,9,3,-9,-2
kernel arithmetic(n: size, a: [T; n], b: [T; n], y: out [T; 9, n]) {
    for i in 0..n { y[.., i] = arithmetic_of(a[i], b[i]); }
}

// run: n=1 a=2.5 -> y=2,3,2,3,2
// run: n=1 a=-0.25 -> y=-1,-0.0,-0.0,-0.0,-0.0
// run f32: n=1 a=0.49999997 -> y=0,1,0,0,0
// run f64: n=1 a=4503599627370497 -> y=4503599627370497*5
kernel roundings(n: size, a: [T; n], y: out [T; 5, n]) {
    for i in 0..n { y[.., i] = roundings_of(a[i]); }
}

// run: n=1 a=NaN b=1 -> y=0,1,0,0,0,0,1,0,0
// run: n=1 a=-inf b=1 -> y=0,1,1,1,0,0,0,1,0
// run: n=1 a=-0.0 b=0 -> y=1,0,0,1,0,1,0,0,1
kernel tests(n: size, a: [T; n], b: [T; n], y: out [bool; 9, n]) {
    for i in 0..n { y[.., i] = tests_of(a[i], b[i]); }
}

// run f32: n=1 a=4097 b=4097 c=-16785408 -> y=1
// run f64: n=1 a=134217729 b=134217729 c=-18014398777917440 -> y=1
// The product is a tie, and the addend is too small for `f32` to keep beside it.
// run f16: n=1 a=3 b=683 c=6e-8 -> y=2050
// run bf16: n=1 a=7 b=37 c=-1e-38 -> y=258
// run bf16: n=1 a=0x7f00 b=2.5 c=0xff00 -> y=0x7f40
kernel fused(n: size, a: [T; n], b: [T; n], c: [T; n], y: out [T; n]) {
    y[..] = fma(a, b, c);
}

// run: n=4 a=7.5,-7.5,1,-4 b=2,2,0,2 -> y=1.5,-1.5,NaN,-0.0
kernel modulo(n: size, a: [T; n], b: [T; n], y: out [T; n]) {
    y[..] = a % b;
}

// run f32: n=1 a=1 -> bits=1065353216 next=1.0000001
// run f64: n=1 a=1 -> bits=4607182418800017408 next=1.0000000000000002
// run f16: n=1 a=1 -> bits=15360 next=1.001
// run bf16: n=1 a=1 -> bits=16256 next=1.01
kernel representation(n: size, a: [T; n], bits: out [u64; n], next: out [T; n]) {
    bits[..] = to_bits(a) as u64;
    next[..] = from_bits(to_bits(a) + 1);
}

// run: a=9 b=-2 c=1 -> y=7,11,-18,-4.5,-2,9,3,-9,-2 whole=9*5 -17 1
kernel on_scalars(a: T, b: T, c: T, y: out [T; 9], whole: out [T; 5], truths: out [bool; 9]) -> (T, T) {
    y[..] = arithmetic_of(a, b);
    whole[..] = roundings_of(a);
    truths[..] = tests_of(a, b);
    (fma(a, b, c), a % b)
}
