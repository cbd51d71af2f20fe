fn dot(n: size, x: [f64; n], y: [f64; n]) -> f64 { sum(x * y) }

kernel dgemm(m: size, n: size, k: size, a: [f64; m, k], b: [f64; k, n], c: out [f64; m, n]) {
    for j in 0..n, i in 0..m { c[i, j] = dot(k, a[i], b[.., j]); }
}
