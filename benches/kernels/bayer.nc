// group: probes
// sizes: m=10 n=70; m=240 n=320
// tolerance: 0

/// One pixel from each cell of a colour filter array.
kernel bayer(m: size, n: size, x: [u8; 2 * m, 2 * n], y: out [u8; m, n, 3]) {
    for i in 0..m, j in 0..n {
        y[i, j, 0] = x[2 * i, 2 * j];
        y[i, j, 1] = ((x[2 * i, 2 * j + 1] as i32 + x[2 * i + 1, 2 * j] as i32 + 1) >> 1) as u8;
        y[i, j, 2] = x[2 * i + 1, 2 * j + 1];
    }
}
