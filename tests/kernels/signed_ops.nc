// What only signed numbers have.
// types: i8 i16 i32 i64 f32 f64 f16 bf16
type T = i32;

// run: n=2 x=-3,4 -> y=3,-4,3,4
// run i8: n=1 x=-128 -> y=-128,-128
// run f32 f64 f16 bf16: n=2 x=0,-0.0 -> y=-0.0,0,0,0
kernel signs(n: size, x: [T; n], y: out [T; 2, n]) {
    for i in 0..n { y[.., i] = [-x[i], abs(x[i])]; }
}

// run: x=-3 -> 3 3
kernel sign_of_scalar(x: T) -> (T, T) {
    (-x, abs(x))
}
