kernel jacobi2d(m: size, n: size, u: [f64; m + 2, n + 2], v: out [f64; m, n]) {
    v[..] = 0.25 * (u[..m, 1..n + 1] + u[2.., 1..n + 1] + u[1..m + 1, ..n] + u[1..m + 1, 2..]);
}
