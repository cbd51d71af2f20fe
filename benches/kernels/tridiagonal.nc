// group: batch7
// sizes: m=20 n=50; m=300 n=256
// fill: b=3..4
// tolerance: 1e-11

/// Solves a tridiagonal system in each row, by the Thomas algorithm.
kernel tridiagonal(m: size, n: size, a: [f64; m, n], b: [f64; m, n], c: [f64; m, n], d: [f64; m, n], x: out [f64; m, n]) {
    for s in 0..m {
        let mut w: [f64; n] = 0.0;
        let (mut upper, mut last) = (0.0, 0.0);
        for i in 0..n {
            let r = 1.0 / (b[s, i] - a[s, i] * upper);
            (upper, last) = (c[s, i] * r, (d[s, i] - a[s, i] * last) * r);
            w[i] = upper;
            x[s, i] = last;
        }
        for i in rev(0..n - 1) { x[s, i] -= w[i] * x[s, i + 1]; }
    }
}
