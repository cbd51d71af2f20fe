kernel dgemm(m: size, n: size, k: size, a: [f64; m, k], b: [f64; k, n], c: out [f64; m, n]) {
    c[..] = [for i in 0..m, j in 0..n { sum(a[i] * b[.., j]) }];
}
