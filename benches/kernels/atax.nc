// group: batch1
// sizes: m=45 n=53; m=390 n=410
// tolerance: 1e-12

/// y = Aᵀ A x.
kernel atax(m: size, n: size, a: [f64; m, n], x: [f64; n], y: out [f64; n]) {
    for j in 0..n { y[j] = 0.0; }
    for i in 0..m {
        let mut t = 0.0;
        for j in 0..n { t += a[i, j] * x[j]; }
        for j in 0..n { y[j] += a[i, j] * t; }
    }
}
