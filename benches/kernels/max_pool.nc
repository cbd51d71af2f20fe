// group: batch1
// sizes: planes=4 m=13 n=13; planes=32 m=55 n=55
// tolerance: 0

/// The greatest of each 3 by 3 window, at a stride of 2.
kernel max_pool(planes: size, m: size, n: size, x: [f32; planes, 2 * m + 1, 2 * n + 1], y: out [f32; planes, m, n]) {
    for p in 0..planes, i in 0..m, j in 0..n {
        y[p, i, j] = maximum(x[p, 2 * i..2 * i + 3, 2 * j..2 * j + 3]);
    }
}
