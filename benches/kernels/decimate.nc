// group: batch3
// sizes: n=256 taps=31; n=12000 taps=63
// tolerance: 1e-5

/// Filters sound, and keeps every fourth sample.
kernel decimate(n: size, taps: size, x: [f32; 4 * n + taps], h: [f32; taps], y: out [f32; n]) {
    for i in 0..n { y[i] = sum(h * x[4 * i..4 * i + taps]); }
}
