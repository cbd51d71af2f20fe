// group: nest
// sizes: m=9 n=21 k=7; m=30 n=70 k=24
// tolerance: 1e-13

/// Contracts two tensors over two indices, which they hold in different places.
kernel contraction(m: size, n: size, k: size, x: [f64; m, k, m, k], y: [f64; k, k, n], z: out [f64; m, m, n]) {
    for a in 0..m, b in 0..m, c in 0..n {
        let mut s: f64 = 0.0;
        for p in 0..k, q in 0..k { s += x[a, p, b, q] * y[q, p, c]; }
        z[a, b, c] = s;
    }
}
