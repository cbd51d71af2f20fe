// group: nest
// sizes: l=6 m=10 n=45; l=40 m=60 n=101
// tolerance: 2e-5

/// Filters a volume, which has a border of one cell, with 3 by 3 by 3 weights.
kernel stencil27(l: size, m: size, n: size, u: [f32; l + 2, m + 2, n + 2], w: [f32; 3, 3, 3], v: out [f32; l, m, n]) {
    for i in 0..l, j in 0..m, k in 0..n { v[i, j, k] = sum(w * u[i..i + 3, j..j + 3, k..k + 3]); }
}
