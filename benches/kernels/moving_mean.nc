// group: batch7
// sizes: n=1001 w=32; n=100003 w=500
// tolerance: 1e-09

/// The mean of each window, from that of the one before.
kernel moving_mean(n: size, w: size, x: [f64; n + w], y: out [f64; n]) {
    let mut s = sum(x[..w]);
    for i in 0..n {
        y[i] = s / w as f64;
        s += x[i + w] - x[i];
    }
}
