// group: batch2
// sizes: n=45; n=400
// tolerance: 1e-12

/// Two rank-one updates of A, and then products with its transpose and with it.
kernel gemver(n: size, u1: [f64; n], v1: [f64; n], u2: [f64; n], v2: [f64; n], y: [f64; n], z: [f64; n],
              a: mut [f64; n, n], x: out [f64; n], w: out [f64; n]) {
    for i in 0..n, j in 0..n { a[i, j] += u1[i] * v1[j] + u2[i] * v2[j]; }
    for i in 0..n { x[i] = z[i]; }
    for i in 0..n, j in 0..n { x[i] += 1.2 * a[j, i] * y[j]; }
    for i in 0..n { w[i] = 0.0; }
    for i in 0..n, j in 0..n { w[i] += 1.5 * a[i, j] * x[j]; }
}
