// group: batch7
// sizes: n=45; n=400
// tolerance: 1e-12

/// y += A x, from the lower triangle of a symmetric A.
kernel symmetric_product(n: size, a: [f64; n, n], x: [f64; n], y: mut [f64; n]) {
    for i in 0..n {
        let mut s = a[i, i] * x[i];
        for j in 0..i {
            y[j] += a[i, j] * x[i];
            s += a[i, j] * x[j];
        }
        y[i] += s;
    }
}
