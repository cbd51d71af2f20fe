// sizes: m=150 n=200

/// One sweep of a five-point stencil.
#[retype]
kernel jacobi(m: size, n: size, u: [f64; m + 2, n + 2] in 0.0..=100.0, v: out [f64; m, n] within abs 0.1) {
    for i in 1..=m, j in 1..=n {
        v[i - 1, j - 1] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]);
    }
}
