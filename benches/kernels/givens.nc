// group: probes
// sizes: m=20 n=100; m=200 n=501
// tolerance: 1e-09

/// Rotates each row with the next.
kernel givens(m: size, n: size, c: [f64; m], s: [f64; m], a: mut [f64; m + 1, n]) {
    for i in 0..m, j in 0..n {
        let (u, v) = (a[i, j], a[i + 1, j]);
        a[i, j] = c[i] * u + s[i] * v;
        a[i + 1, j] = c[i] * v - s[i] * u;
    }
}
