// Every operator and built-in function of integers, in a loop and on scalars.
// types: i8 i16 i32 i64 u8 u16 u32 u64
type T = i32;

fn arithmetic_of(a: T, b: T) -> [T; 9] {
    [a + b, a - b, a * b, min(a, b), max(a, b), add_sat(a, b), sub_sat(a, b), abs_diff(a, b) as T, mul_high(a, b)]
}

fn bits_of(a: T, b: T) -> [T; 9] {
    [a & b, a | b, a ^ b, !a, a << b, a >> b, popcount(a), leading_zeros(a), trailing_zeros(a)]
}

fn comparisons_of(a: T, b: T) -> [bool; 6] {
    [a == b, a != b, a < b, a <= b, a > b, a >= b]
}

// run: n=1 a=7 b=3 -> y=10,4,21,3,7,10,4,4,0
// run i8: n=1 a=-128 b=127 -> y=-1,1,-128,-128,127,-1,-128,-1,-64
// run u8: n=1 a=200 b=250 -> y=194,206,80,200,250,255,0,50,195
// run i64: n=1 a=-1 b=1 -> y=0,-2,-1,-1,1,0,-2,2,-1
kernel arithmetic(n: size, a: [T; n], b: [T; n], y: out [T; 9, n]) {
    for i in 0..n { y[.., i] = arithmetic_of(a[i], b[i]); }
}

// run i8: n=1 a=-116 b=9 -> y=8,-115,-123,115,24,-58,3,0,2
// run u16: n=1 a=0 b=1 -> y=0,1,1,65535,0,0,0,16,16
// run u32: n=1 a=12 b=34 -> y=0,46,46,4294967283,48,3,2,28,2
kernel bits(n: size, a: [T; n], b: [T; n], y: out [T; 9, n]) {
    for i in 0..n { y[.., i] = bits_of(a[i], b[i]); }
}

// run: n=1 a=1 b=2 -> y=0,1,1,1,0,0
kernel comparisons(n: size, a: [T; n], b: [T; n], y: out [bool; 6, n]) {
    for i in 0..n { y[.., i] = comparisons_of(a[i], b[i]); }
}

// run: n=2 a=7,7 b=2,0 -> y=3,0,1,0
// run i16: n=2 a=-32768,-7 b=-1,2 -> y=-32768,-3,0,-1
// run i64: n=1 a=-9223372036854775808 b=-1 -> y=-9223372036854775808,0
kernel division(n: size, a: [T; n], b: [T; n], y: out [T; 2, n]) {
    for i in 0..n {
        if b[i] != 0 { y[.., i] = [a[i] / b[i], a[i] % b[i]]; }
    }
}

// run: n=1 count=1 a=23 -> y=3,2,2,7,115,92,2,46,11,20
kernel by_constants(n: size, count: u8, a: [T; n], y: out [T; 10, n]) {
    for i in 0..n {
        let x = a[i];
        y[.., i] = [x / 7, x % 7, x / 8, x % 8, x * 5, x << 2, x >> 3, x << count, x >> count, clamp(x, 5, 20)];
    }
}

// run: a=7 b=3 -> y=10,4,21,3,7,10,4,4,0 truths=0,1,0,0,1,1 2 1
kernel on_scalars(a: T, b: T, y: out [T; 9], z: out [T; 9], truths: out [bool; 6]) -> (T, T) {
    y[..] = arithmetic_of(a, b);
    z[..] = bits_of(a, b);
    truths[..] = comparisons_of(a, b);
    (a / b, a % b)
}
