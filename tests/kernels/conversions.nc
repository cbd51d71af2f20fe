// `as`, from each type to every other.
// types: i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 f16 bf16
type T = i32;

// run: n=1 x=100 -> a=100 b=100 c=100 d=100 e=100 f=100 g=100 h=100
// run i8: n=1 x=-1 -> d=-1 e=255 f=65535 g=4294967295 h=18446744073709551615
// run u32: n=1 x=4294967295 -> a=-1 b=-1 c=-1 d=4294967295
// run f32 f64: n=3 x=-1.9,1e30,NaN -> a=-1,127,0 d=-1,9223372036854775807,0 f=0,65535,0 g=0,4294967295,0
kernel to_integers(
    n: size, x: [T; n], a: out [i8; n], b: out [i16; n], c: out [i32; n], d: out [i64; n],
    e: out [u8; n], f: out [u16; n], g: out [u32; n], h: out [u64; n],
) {
    for i in 0..n {
        (a[i], b[i], c[i], d[i]) = (x[i] as i8, x[i] as i16, x[i] as i32, x[i] as i64);
        (e[i], f[i], g[i], h[i]) = (x[i] as u8, x[i] as u16, x[i] as u32, x[i] as u64);
    }
}

// run: n=1 x=100 -> narrow=100 wide=100
// Rounding to `f64` first would make this a tie.
// run u64: n=1 x=9223372586610589697 -> narrow=0x5f000001
kernel to_floats(n: size, x: [T; n], narrow: out [f32; n], wide: out [f64; n]) {
    for i in 0..n { (narrow[i], wide[i]) = (x[i] as f32, x[i] as f64); }
}

// run: n=1 x=100 -> a=100 b=100
// Rounding to a wider float first would make each of these a tie.
// run f64: n=2 x=1.0004882812500002,1.0039062500000002 -> a=0x3c01,0x3c04 b=0x3f80,0x3f81
// run i32 u32: n=1 x=1077936129 -> b=0x4e81 a=inf
// run i64 u64: n=1 x=4629700416936869889 -> b=0x5e81
// run f32: n=4 x=65519.996,65520,2.9802322e-8,2.9802326e-8 -> a=65504,inf,0,0x1
// run f32: n=2 x=0x7fffffff,0x7f800001 -> a=NaN,NaN b=NaN,NaN
kernel to_halves(n: size, x: [T; n], a: out [f16; n], b: out [bf16; n]) {
    for i in 0..n { (a[i], b[i]) = (x[i] as f16, x[i] as bf16); }
}

// run: x=100 -> 100 100
kernel scalar_halves(x: T) -> (f16, bf16) {
    (x as f16, x as bf16)
}

// run: x=100 -> 100 100 100 100 100 100 100 100 100 100 1
kernel on_scalars(x: T) -> (i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, T) {
    (
        x as i8, x as i16, x as i32, x as i64, x as u8, x as u16, x as u32, x as u64, x as f32, x as f64,
        (x > 5) as u8 as T,
    )
}

// run: n=7 x=NaN,-1,0.5,2.5,99.9,300,-0.0 -> low=0,0,0,2,99,100,0 around=0,-1,0,2,7,7,0 above=0,3,3,3,100,255,3
kernel clamped(n: size, x: [f32; n], low: out [i64; n], around: out [i16; n], above: out [u8; n]) {
    low[..] = floor(clamp(x, 0.0, 100.0)) as i64;
    around[..] = clamp(round_even(x), -7.0, 7.0) as i16;
    above[..] = ceil(max(x, 3.0)) as u8;
}

// run: n=8 x=NaN,-inf,-2.5,-0.49999997,0.49999997,2.5,3.5,300 -> away=0,-128,-3,0,0,3,4,127 even=0,-32768,-2,0,0,2,4,300 byte=0,0,0,0,0,3,4,255 wide=0,-9,-3,0,0,3,4,9
kernel rounded_and_cast(n: size, x: [f32; n], away: out [i8; n], even: out [i16; n], byte: out [u8; n], wide: out [i32; n]) {
    away[..] = round(x) as i8;
    even[..] = round_even(x as f64) as i16;
    byte[..] = round(x) as u8;
    wide[..] = clamp(round(x), -9.0, 9.0) as i32;
}

// run: n=3 x=NaN,-9,9 -> y=0,5,5
kernel crossed_limits(n: size, x: [f64; n], y: out [i8; n]) {
    y[..] = max(min(x, 2.0), 5.0) as i8;
}
