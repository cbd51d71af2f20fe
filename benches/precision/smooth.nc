// sizes: n=20000

const WEIGHTS: [f64; 7] = [-0.0952, 0.1429, 0.2857, 0.3333, 0.2857, 0.1429, -0.0952];

/// A Savitzky-Golay filter.
#[retype]
kernel smooth(n: size, x: [f64; n + 6] in 0.0..=5.0, y: out [f64; n] within abs 0.0069) {
    for i in 0..n { y[i] = sum(x[i..i + 7] * WEIGHTS); }
}
