// group: batch2
// sizes: n=40; n=400
// tolerance: 1e-12

/// One Gauss-Seidel sweep of a nine-point average.
kernel seidel(n: size, a: mut [f64; n, n]) {
    for i in 1..n - 1, j in 1..n - 1 {
        a[i, j] = (a[i - 1, j - 1] + a[i - 1, j] + a[i - 1, j + 1] + a[i, j - 1] + a[i, j] + a[i, j + 1]
            + a[i + 1, j - 1] + a[i + 1, j] + a[i + 1, j + 1]) / 9.0;
    }
}
