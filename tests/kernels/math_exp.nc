// types: f32 f64
type T = f32;

// run: x=0 -> 1 1 0
// run: x=inf -> inf inf inf
// run: x=-inf -> 0 0 -1
// run: x=nan -> nan nan nan
// run: x=1e30 -> inf inf inf
// run: x=-1e30 -> 0 0 -1
// run consistent: x=-0 -> 1 1 -0
// run consistent: x=1e-40 -> 1 1 1e-40
// sweep: none
kernel exponentials(x: T) -> (T, T, T) { (exp(x), exp2(x), expm1(x)) }

// run: n=4 x=10,-3,127,-126 -> y=1024,0.125,1.7014118346046923e38,1.1754943508222875e-38
// run f32: n=3 x=-149,-150,128 -> y=0x00000001,0,inf
// run f64: n=3 x=-1074,-1075,1024 -> y=0x0000000000000001,0,inf
kernel powers_of_two(n: size, x: [T; n], y: out [T; n]) { y[..] = exp2(x); }

// run: x=0 -> 0 1 0 0
// run: x=inf -> inf inf 1 1
// run: x=-inf -> -inf inf -1 -1
// run: x=nan -> nan nan nan nan
// run: x=-800 -> -inf inf -1 -1
// run consistent: x=-0 -> -0 1 -0 -0
// sweep: none
kernel hyperbolic_and_erf(x: T) -> (T, T, T, T) { (sinh(x), cosh(x), tanh(x), erf(x)) }

// The results are finite for a little while after 2^k, or exp(x), has overflowed.
// run f32: a=88.72 b=89.41 -> true true
// run f32: a=88.73 b=89.42 -> false false
// run f64: a=709.78 b=710.47 -> true true
// run f64: a=709.79 b=710.48 -> false false
// sweep: none
kernel last_finite(a: T, b: T) -> (bool, bool) { (is_finite(expm1(a)), is_finite(sinh(b))) }
