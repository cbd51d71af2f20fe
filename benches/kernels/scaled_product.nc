// group: nest
// sizes: m=30 n=35 k=27; m=400 n=410 k=390
// fill: alpha=0.5..1.5 beta=0.25..0.5
// tolerance: 1e-13

/// c = alpha a b + beta c, a row at a time.
kernel scaled_product(m: size, n: size, k: size, alpha: f64, beta: f64, a: [f64; m, k], b: [f64; k, n],
                      c: mut [f64; m, n]) {
    for i in 0..m {
        for j in 0..n { c[i, j] *= beta; }
        for p in 0..k, j in 0..n { c[i, j] += alpha * a[i, p] * b[p, j]; }
    }
}
