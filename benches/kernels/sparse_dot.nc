// group: batch4
// sizes: n=1001; n=32000
// fill: a=0..1 b=0..1 at=0..n
// tolerance: 0.0001

/// The dot product of a with the elements of b that a list names.
kernel sparse_dot(n: size, a: [f32; n], b: [f32; n], at: [i32; n]) -> f32 {
    let mut s = 0.0;
    for i in 0..n { s += a[i] * b[at[i]]; }
    s
}
