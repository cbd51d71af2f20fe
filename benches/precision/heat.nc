// sizes: l=20 m=30 n=64

/// One step of the heat equation in three dimensions.
#[retype]
kernel heat(l: size, m: size, n: size, u: [f64; l + 2, m + 2, n + 2] in -50.0..=50.0,
            v: out [f64; l, m, n] within abs 0.1) {
    for i in 1..=l, j in 1..=m, k in 1..=n {
        let around = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k] + u[i, j, k - 1] + u[i, j, k + 1];
        v[i - 1, j - 1, k - 1] = 0.4 * u[i, j, k] + 0.1 * around;
    }
}
