// group: nest
// sizes: m=45 n=37; m=450 n=410
// tolerance: 1e-13

/// Multiplies b by the lower triangle of a.
kernel triangular_product(m: size, n: size, a: [f64; m, m], b: [f64; m, n], c: out [f64; m, n]) {
    for i in 0..m, j in 0..n {
        let mut s: f64 = 0.0;
        for p in 0..=i { s += a[i, p] * b[p, j]; }
        c[i, j] = s;
    }
}
