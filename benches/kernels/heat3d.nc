// group: batch6
// sizes: steps=4 n=12; steps=2 n=40
// tolerance: 1e-12

fn diffuse(n: size, a: [f64; n, n, n], b: mut [f64; n, n, n]) {
    for i in 1..n - 1, j in 1..n - 1, k in 1..n - 1 {
        b[i, j, k] = 0.125 * (a[i + 1, j, k] - 2.0 * a[i, j, k] + a[i - 1, j, k])
            + 0.125 * (a[i, j + 1, k] - 2.0 * a[i, j, k] + a[i, j - 1, k])
            + 0.125 * (a[i, j, k + 1] - 2.0 * a[i, j, k] + a[i, j, k - 1]) + a[i, j, k];
    }
}

/// Steps the heat equation in a cube.
kernel heat3d(steps: size, n: size, a: mut [f64; n, n, n], b: mut [f64; n, n, n]) {
    for t in 0..steps {
        diffuse(n, a, b);
        diffuse(n, b, a);
    }
}
