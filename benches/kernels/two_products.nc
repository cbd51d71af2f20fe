// group: nest
// sizes: m=59 n=45; m=401 n=300
// tolerance: 1e-13

/// Multiplies one vector by a, and another by its transpose, in one pass.
kernel two_products(m: size, n: size, a: [f64; m, n], p: [f64; n], r: [f64; m], q: out [f64; m], s: out [f64; n]) {
    s[..] = 0;
    for i in 0..m {
        q[i] = 0;
        for j in 0..n {
            s[j] += r[i] * a[i, j];
            q[i] += a[i, j] * p[j];
        }
    }
}
