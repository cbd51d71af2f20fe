// sizes: n=400 m=64

/// A low-pass filter with feedback, on each of m channels.
#[retype]
kernel channels(n: size, m: size, x: [f64; n, m] in -1.0..=1.0, y: out [f64; n, m] within abs 0.002) {
    for c in 0..m {
        let mut state: f64 = 0.0;
        for t in 0..n {
            state = 0.75 * state + 0.25 * x[t, c];
            y[t, c] = state;
        }
    }
}
