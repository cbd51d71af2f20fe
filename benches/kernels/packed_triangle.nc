// group: batch6
// sizes: n=30; n=256
// tolerance: 1e-06

/// Adds a triangle of b to a symmetric matrix that is stored packed, walking across its columns.
kernel packed_triangle(n: size, b: [f32; n, n], packed: mut [f32; n * n]) {
    for i in 0..n {
        let mut k = (i + 1) * i / 2 + i;
        for j in i..n {
            packed[k] += b[j, i];
            k += j + 1;
        }
    }
}
