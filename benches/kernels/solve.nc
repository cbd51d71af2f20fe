// group: nest
// sizes: m=45 n=37; m=450 n=410
// fill: a=-0.01..0.01 d=1..2
// tolerance: 1e-12

/// Solves a lower triangular system for n right-hand sides. Its diagonal is d.
kernel solve(m: size, n: size, a: [f64; m, m], d: [f64; m], b: [f64; m, n], x: out [f64; m, n]) {
    for i in 0..m, j in 0..n {
        let mut s = b[i, j];
        for p in 0..i { s -= a[i, p] * x[p, j]; }
        x[i, j] = s / d[i];
    }
}
