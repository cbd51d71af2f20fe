// group: probes
// sizes: m=20 n=40; m=300 n=401
// tolerance: 1e-09

/// A Gauss-Seidel sweep over each colour of a chequerboard.
kernel red_black(m: size, n: size, f: [f64; m + 2, n + 2], u: mut [f64; m + 2, n + 2]) {
    for c in 0..2, i in 1..m + 1, j in 1 + (i + c) % 2..n + 1 step 2 {
        u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - f[i, j]);
    }
}
