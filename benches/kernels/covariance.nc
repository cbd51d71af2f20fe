// group: nest
// sizes: m=60 n=29; m=500 n=301
// tolerance: 1e-12

/// The covariances of the n columns of x, which has m rows.
kernel covariance(m: size, n: size, x: [f64; m, n], mean: out [f64; n], c: out [f64; n, n]) {
    for j in 0..n { mean[j] = sum(x[.., j]) / (m as f64); }
    for i in 0..n, j in i..n {
        let mut s: f64 = 0.0;
        for p in 0..m { s += (x[p, i] - mean[i]) * (x[p, j] - mean[j]); }
        c[i, j] = s / (m as f64);
        c[j, i] = s / (m as f64);
    }
}
