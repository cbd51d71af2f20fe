// group: batch4
// sizes: n=30; n=250
// tolerance: 1e-12

/// y = 1.5 A x + 1.2 B x.
kernel gesummv(n: size, a: [f64; n, n], b: [f64; n, n], x: [f64; n], y: out [f64; n]) {
    for i in 0..n {
        let (mut s, mut t) = (0.0, 0.0);
        for j in 0..n {
            s += a[i, j] * x[j];
            t += b[i, j] * x[j];
        }
        y[i] = 1.5 * s + 1.2 * t;
    }
}
