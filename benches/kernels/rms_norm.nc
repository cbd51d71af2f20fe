// group: batch6
// sizes: m=20 n=100; m=128 n=768
// tolerance: 1e-05

/// Divides each row by its root mean square.
kernel rms_norm(m: size, n: size, x: [f32; m, n], gain: [f32; n], y: out [f32; m, n]) {
    for i in 0..m { y[i] = x[i] * gain / sqrt(sum(x[i] * x[i]) / (n as f32) + 1e-6); }
}
