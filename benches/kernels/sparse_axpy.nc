// group: batch5
// sizes: n=1001; n=32000
// fill: at=0..n
// tolerance: 1e-06

/// Adds to a the multiples of the elements of b that a list names.
kernel sparse_axpy(n: size, s: f32, b: [f32; n], at: [i32; n], a: mut [f32; n]) {
    for i in 0..n { a[i] += b[at[i]] * s; }
}
