// group: nest
// sizes: n=45; n=400
// fill: a=-0.001..0.001
// tolerance: 1e-12

/// The Cholesky factor of the identity plus the lower triangle of a.
kernel cholesky(n: size, a: [f64; n, n], l: mut [f64; n, n]) {
    for i in 0..n {
        for j in 0..i { l[i, j] = (a[i, j] - sum(l[i, ..j] * l[j, ..j])) / l[j, j]; }
        l[i, i] = sqrt(1.0 + a[i, i] - sum(l[i, ..i] * l[i, ..i]));
    }
}
