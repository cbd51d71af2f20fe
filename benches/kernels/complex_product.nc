// group: nest
// sizes: m=30 n=35 k=27; m=250 n=260 k=240
// tolerance: 2e-5

/// The product of two complex matrices.
kernel complex_product(m: size, n: size, k: size, a: [c32; m, k], b: [c32; k, n], c: out [c32; m, n]) {
    c[..] = 0;
    for i in 0..m, p in 0..k, j in 0..n { c[i, j] += a[i, p] * b[p, j]; }
}
