kernel jacobi2d(m: size, n: size, u: [f64; m + 2, n + 2], v: out [f64; m, n]) {
    for j in 0..n, i in 0..m { v[i, j] = 0.25 * (u[i, j + 1] + u[i + 2, j + 1] + u[i + 1, j] + u[i + 1, j + 2]); }
}
