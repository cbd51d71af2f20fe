// group: nest
// sizes: n=500 taps=37; n=20000 taps=201
// tolerance: 1e-5

/// Correlates x with any number of taps.
kernel long_filter(n: size, taps: size, x: [f32; n + taps], h: [f32; taps], y: out [f32; n]) {
    for i in 0..n { y[i] = sum(x[i..i + taps] * h); }
}
