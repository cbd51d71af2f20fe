// group: batch1
// sizes: steps=4 m=30 n=43; steps=4 m=200 n=241
// tolerance: 1e-12

/// Steps Maxwell's equations on a staggered grid in two dimensions.
kernel fdtd(steps: size, m: size, n: size, source: [f64; steps], ex: mut [f64; m, n], ey: mut [f64; m, n],
            hz: mut [f64; m, n]) {
    for t in 0..steps {
        for j in 0..n { ey[0, j] = source[t]; }
        for i in 1..m, j in 0..n { ey[i, j] -= 0.5 * (hz[i, j] - hz[i - 1, j]); }
        for i in 0..m, j in 1..n { ex[i, j] -= 0.5 * (hz[i, j] - hz[i, j - 1]); }
        for i in 0..m - 1, j in 0..n - 1 {
            hz[i, j] -= 0.7 * (ex[i, j + 1] - ex[i, j] + ey[i + 1, j] - ey[i, j]);
        }
    }
}
