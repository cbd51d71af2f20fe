// group: batch4
// sizes: n=45; n=400
// tolerance: 1e-12

/// Adds the products of a matrix, and of its transpose, with two vectors.
kernel mvt(n: size, a: [f64; n, n], y1: [f64; n], y2: [f64; n], x1: mut [f64; n], x2: mut [f64; n]) {
    for i in 0..n, j in 0..n { x1[i] += a[i, j] * y1[j]; }
    for i in 0..n, j in 0..n { x2[i] += a[j, i] * y2[j]; }
}
