// group: batch6
// sizes: planes=3 m=14 n=14; planes=8 m=56 n=56
// tolerance: 0

/// Lays out the 3 by 3 patches of an image that zeros surround, as the columns of a matrix.
kernel patches(planes: size, m: size, n: size, x: [f32; planes, m, n], y: out [f32; planes, 3, 3, m, n]) {
    for p in 0..planes, u in 0..3, v in 0..3, i in 0..m, j in 0..n {
        let (row, column) = (i + u - 1, j + v - 1);
        let is_inside = row >= 0 && row < m && column >= 0 && column < n;
        y[p, u, v, i, j] = if is_inside { x[p, row, column] } else { 0.0 };
    }
}
