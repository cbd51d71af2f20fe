// group: batch2
// sizes: m=7 n=7 channels=40; m=56 n=56 channels=96
// tolerance: 1e-5

/// A depthwise 3 by 3 convolution with channels last, clamped to 0..6.
kernel depthwise(m: size, n: size, channels: size, x: [f32; m + 2, n + 2, channels], w: [f32; 3, 3, channels],
                 bias: [f32; channels], y: out [f32; m, n, channels]) {
    for i in 0..m, j in 0..n, c in 0..channels {
        y[i, j, c] = clamp(bias[c] + sum(x[i..i + 3, j..j + 3, c] * w[.., .., c]), 0.0, 6.0);
    }
}
