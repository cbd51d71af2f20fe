// group: batch3
// sizes: m=50 n=30; m=300 n=200
// tolerance: 1e-9

/// The QR factors of a, by modified Gram-Schmidt. q starts as a copy of a.
kernel gram_schmidt(m: size, n: size, a: [f64; m, n], q: out [f64; m, n], r: mut [f64; n, n]) {
    q[..] = a;
    for k in 0..n {
        r[k, k] = sqrt(sum(q[.., k] * q[.., k]));
        for i in 0..m { q[i, k] /= r[k, k]; }
        for j in k + 1..n {
            r[k, j] = 0.0;
            for i in 0..m { r[k, j] += q[i, k] * q[i, j]; }
            for i in 0..m { q[i, j] -= q[i, k] * r[k, j]; }
        }
    }
}
