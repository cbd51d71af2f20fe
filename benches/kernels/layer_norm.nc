// group: math
// sizes: m=20 n=100; m=100 n=1003
// tolerance: 2e-5

/// Gives each row a mean of 0 and a variance of 1, and then scales and shifts each column.
kernel layer_norm(m: size, n: size, x: [f32; m, n], gain: [f32; n], bias: [f32; n], y: out [f32; m, n]) {
    for i in 0..m {
        let d = x[i] - sum(x[i]) / n as f32;
        y[i] = d * (1.0 / sqrt(sum(d * d) / n as f32 + 1e-5)) * gain + bias;
    }
}
