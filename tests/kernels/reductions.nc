// The built-in reductions, on each kind of element.
// types: f32 f64 f16 bf16 i8 u8 i16 i32 u32 i64 u64
type T = f32;

// run: n=4 x=1,2,3,4 -> 10 24
// run: n=0 x=null -> 0 1
// run i8: n=2 x=100,100 -> -56 16
// sweep consistent:
// sweep fast: x=1,-1,1,2 n=0..70
kernel sum_and_product(n: size, x: [T; n]) -> (T, T) {
    (sum(x), prod(x))
}

// run: n=4 x=3,1,4,2 -> 1 4
// run f32 f64 f16 bf16: n=0 -> inf -inf
// run f32 f64 f16 bf16: n=40 x=1*33,NaN,1*6 -> NaN NaN
// run f32 f64 f16 bf16: n=40 x=0*20,-0.0,0*19 -> -0.0 0
// run i8: n=0 -> 127 -128
// run u32: n=0 -> 4294967295 0
kernel extremes(n: size, x: [T; n]) -> (T, T) {
    (minimum(x), maximum(x))
}

// run: n=5 x=3,1,4,1,4 -> 1 2
// run: n=0 -> -1 -1
// run: n=300 x=5*270,9,2,9,2,5*26 -> 271 270
// run f32 f64 f16 bf16: n=40 x=1,0,2*33,NaN,NaN,3*3 -> 35 35
kernel positions(n: size, x: [T; n]) -> (i64, i64) {
    (argmin(x), argmax(x))
}

// run: n=3 x=1,2,3 limit=2 -> 1 0
// run: n=0 limit=2 -> 0 1
// run: n=100 x=0*99,3 limit=2 -> 1 0
kernel some_and_every(n: size, x: [T; n], limit: T) -> (bool, bool) {
    (any(x > limit), all(x > limit))
}
