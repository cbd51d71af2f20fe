// group: batch2
// sizes: n=1001; n=100003
// fill: keep=0.5..0.99
// tolerance: 1e-5

/// A first-order recurrence, whose coefficient changes at each step.
kernel smoothing(n: size, keep: [f32; n], x: [f32; n], y: mut [f32; n + 1]) {
    for i in 0..n { y[i + 1] = keep[i] * y[i] + x[i]; }
}
