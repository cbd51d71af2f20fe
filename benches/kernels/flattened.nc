// group: batch5
// sizes: n=30; n=256
// tolerance: 1e-06

/// Fills a flat array from three matrices, through a counter.
kernel flattened(n: size, a: [f32; n, n], b: [f32; n, n], c: [f32; n, n], flat: out [f32; n * n]) {
    let mut k = -1;
    for i in 0..n, j in 0..n {
        k += 1;
        flat[k] = a[i, j] + b[i, j] * c[i, j];
    }
}
