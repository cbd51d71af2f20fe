// group: nest
// sizes: n=45; n=400
// fill: a=-0.01..0.01
// tolerance: 1e-12

/// The LU factors of the identity plus a, with no pivoting.
kernel elimination(n: size, a: [f64; n, n], f: out [f64; n, n]) {
    f[..] = a;
    for i in 0..n { f[i, i] += 1.0; }
    for p in 0..n, i in p + 1..n {
        f[i, p] /= f[p, p];
        for j in p + 1..n { f[i, j] -= f[i, p] * f[p, j]; }
    }
}
