// sizes: m=200 n=200 k=200

/// A matrix product.
#[retype]
kernel product(m: size, n: size, k: size, a: [f64; m, k] in -1.0..=1.0, b: [f64; k, n] in -1.0..=1.0,
               c: out [f64; m, n] within abs 0.51) where k <= 256 {
    for i in 0..m, j in 0..n {
        let mut s: f64 = 0.0;
        for p in 0..k { s += a[i, p] * b[p, j]; }
        c[i, j] = s;
    }
}
