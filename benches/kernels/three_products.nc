// group: batch6
// sizes: n=45; n=200
// tolerance: 1e-12

/// g = (a b) (c d), through e and f.
kernel three_products(n: size, a: [f64; n, n], b: [f64; n, n], c: [f64; n, n], d: [f64; n, n], e: out [f64; n, n],
                      f: out [f64; n, n], g: out [f64; n, n]) {
    for i in 0..n, j in 0..n {
        e[i, j] = 0.0;
        for k in 0..n { e[i, j] += a[i, k] * b[k, j]; }
    }
    for i in 0..n, j in 0..n {
        f[i, j] = 0.0;
        for k in 0..n { f[i, j] += c[i, k] * d[k, j]; }
    }
    for i in 0..n, j in 0..n {
        g[i, j] = 0.0;
        for k in 0..n { g[i, j] += e[i, k] * f[k, j]; }
    }
}
