kernel dgemm(m: size, n: size, k: size, a: [f64; m, k], b: [f64; k, n], c: out [f64; m, n]) {
    for i in 0..m {
        c[i] = 0.0;
        for p in 0..k { c[i] += a[i, p] * b[p]; }
    }
}
