// group: permute
// sizes: n=125; n=4001
// tolerance: 2e-6

struct Matrix { at: [f32; 4, 4] }

fn times(a: Matrix, b: Matrix) -> Matrix {
    Matrix { at: [for i in 0..4, j in 0..4 { sum(a.at[i] * b.at[.., j]) }] }
}

/// The products of n pairs of 4 by 4 matrices.
kernel matrices4(n: size, a: [f32; n, 4, 4], b: [f32; n, 4, 4], c: out [f32; n, 4, 4]) {
    for t in 0..n { c[t] = times(Matrix { at: a[t] }, Matrix { at: b[t] }).at; }
}
