// group: batch7
// sizes: m=40 n=100; m=480 n=640
// tolerance: 0

/// The sum of all pixels above and to the left of each.
kernel integral_image(m: size, n: size, x: [u8; m, n], y: mut [u32; m + 1, n + 1]) {
    for i in 0..m {
        let mut s: u32 = 0;
        for j in 0..n {
            s += x[i, j] as u32;
            y[i + 1, j + 1] = y[i, j + 1] + s;
        }
    }
}
