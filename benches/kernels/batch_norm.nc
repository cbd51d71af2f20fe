// group: batch3
// sizes: m=32 n=50; m=256 n=500
// tolerance: 1e-4

/// Normalises each feature over a batch.
kernel batch_norm(m: size, n: size, x: [f32; m, n], gain: [f32; n], shift: [f32; n], y: out [f32; m, n]) {
    for j in 0..n {
        let mean = sum(x[.., j]) / (m as f32);
        let d = x[.., j] - mean;
        let scale = gain[j] / sqrt(sum(d * d) / (m as f32) + 1e-5);
        y[.., j] = d * scale + shift[j];
    }
}
