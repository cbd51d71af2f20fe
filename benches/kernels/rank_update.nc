// group: nest
// sizes: n=45 k=37; n=500 k=400
// tolerance: 1e-13

/// Adds a times its transpose to the lower triangle of c.
kernel rank_update(n: size, k: size, a: [f64; n, k], c: mut [f64; n, n]) {
    for i in 0..n, j in 0..=i, p in 0..k { c[i, j] += a[i, p] * a[j, p]; }
}
