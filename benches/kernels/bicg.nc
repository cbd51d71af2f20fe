// group: batch5
// sizes: m=38 n=42; m=390 n=410
// tolerance: 1e-12

/// The two products of a step of BiCGStab: s = Aᵀ r and q = A p.
kernel bicg(m: size, n: size, a: [f64; n, m], p: [f64; m], r: [f64; n], s: out [f64; m], q: out [f64; n]) {
    for j in 0..m { s[j] = 0.0; }
    for i in 0..n {
        q[i] = 0.0;
        for j in 0..m {
            s[j] += r[i] * a[i, j];
            q[i] += a[i, j] * p[j];
        }
    }
}
