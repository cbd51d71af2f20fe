// Complex arithmetic, whose parts lie interleaved.
// types: c32 c64
type T = c32;

// run: n=1 a=1,2 x=3,4 y=1,1 -> y=-4,11
kernel axpy(n: size, a: T, x: [T; n], y: mut [T; n]) {
    for i in 0..n { y[i] += a * x[i]; }
}

// run: n=2 x=1,2,0,1 y=3,4,1,0 -> 11,-3
kernel inner(n: size, x: [T; n], y: [T; n]) -> T {
    sum(conj(x) * y)
}

// run: n=1 x=-5,10 y=2,0 -> z=-2.5,5
// run: n=1 x=1e30,1e30 y=1e30,1e30 -> z=1,0
kernel quotient(n: size, x: [T; n], y: [T; n], z: out [T; n]) {
    z[..] = x / y;
}

// run: n=2 x=3,4,0,-2 -> y=5,3,2,0
kernel parts(n: size, x: [T; n], y: out [T; n]) {
    for i in 0..n { y[i] = complex(abs(x[i]), x[i].re); }
}

// A real factor has no imaginary part to turn an infinity into NaN.
// run: n=1 x=inf,1 -> y=inf,2
kernel scaled(n: size, x: [T; n], y: out [T; n]) {
    y[..] = x * 2.0;
}
