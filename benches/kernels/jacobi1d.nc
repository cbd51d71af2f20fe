// group: batch5
// sizes: steps=40 n=120; steps=100 n=2000
// tolerance: 1e-12

/// Smooths a into b and back again, many times.
kernel jacobi1d(steps: size, n: size, a: mut [f64; n], b: mut [f64; n]) {
    for t in 0..steps {
        for i in 1..n - 1 { b[i] = 0.33333 * (a[i - 1] + a[i] + a[i + 1]); }
        for i in 1..n - 1 { a[i] = 0.33333 * (b[i - 1] + b[i] + b[i + 1]); }
    }
}
