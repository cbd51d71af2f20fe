// group: batch3
// sizes: m=30 n=41; m=256 n=256
// tolerance: 0

/// The greatest element of a matrix, and where it is.
kernel largest_entry(m: size, n: size, a: [f32; m, n]) -> (f32, i64, i64) {
    let (mut best, mut row, mut column) = (-2.0, 0, 0);
    for i in 0..m, j in 0..n {
        if a[i, j] > best { (best, row, column) = (a[i, j], i, j); }
    }
    (best, row, column)
}
