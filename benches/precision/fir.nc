// sizes: n=20000

const TAPS = 16;

/// A filter whose taps are given at run time.
#[retype]
kernel fir(n: size, x: [f64; n + TAPS - 1] in -1.0..=1.0, h: [f64; TAPS] in -0.25..=0.25,
           y: out [f64; n] within abs 0.008) {
    for i in 0..n { y[i] = sum(x[i..i + TAPS] * h); }
}
