// group: batch5
// sizes: planes=4 m=13 n=13; planes=16 m=40 n=80
// tolerance: 0

/// Doubles the height and the width of each plane, by the nearest element.
kernel upsample(planes: size, m: size, n: size, x: [f32; planes, m, n], y: out [f32; planes, 2 * m, 2 * n]) {
    for p in 0..planes, i in 0..2 * m, j in 0..2 * n { y[p, i, j] = x[p, i / 2, j / 2]; }
}
