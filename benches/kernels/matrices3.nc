// group: permute
// sizes: n=125; n=4001
// tolerance: 2e-6

struct Matrix { at: [f32; 3, 3] }

fn times(a: Matrix, b: Matrix) -> Matrix {
    Matrix { at: [for i in 0..3, j in 0..3 { sum(a.at[i] * b.at[.., j]) }] }
}

/// The products of n pairs of 3 by 3 matrices.
kernel matrices3(n: size, a: [f32; n, 3, 3], b: [f32; n, 3, 3], c: out [f32; n, 3, 3]) {
    for t in 0..n { c[t] = times(Matrix { at: a[t] }, Matrix { at: b[t] }).at; }
}
