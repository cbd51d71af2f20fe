// group: batch3
// sizes: m=40 n=100; m=480 n=640
// tolerance: 1e-6

const TAPS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];

/// A separable blur, which repeats the pixels at the edges.
kernel clamped_blur(m: size, n: size, x: [f32; m, n], work: out [f32; m, n], y: out [f32; m, n]) {
    for i in 0..m, j in 0..n {
        let mut s = 0.0;
        for t in 0..5 { s += TAPS[t] * x[i, clamp(j + t - 2, 0, n - 1)]; }
        work[i, j] = s;
    }
    for i in 0..m, j in 0..n {
        let mut s = 0.0;
        for t in 0..5 { s += TAPS[t] * work[clamp(i + t - 2, 0, m - 1), j]; }
        y[i, j] = s;
    }
}
