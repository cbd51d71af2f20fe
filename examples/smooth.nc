const WEIGHTS: [f64; 5] = [-0.0857, 0.3429, 0.4856, 0.3429, -0.0857];

/// A Savitzky-Golay filter that may be off by a thousandth. `nc precision` finds that 16 bits are enough.
#[retype]
kernel smooth(n: size, x: [f64; n + 4] in 0.0..=1.0, y: out [f64; n] within abs 1e-3) {
    for i in 0..n { y[i] = sum(x[i..i + 5] * WEIGHTS); }
}

// nc precision examples/smooth.nc
