// group: probes
// sizes: m=4 n=9; m=60 n=80
// tolerance: 0

/// The sum of absolute differences in each block of two frames.
kernel frame_difference(m: size, n: size, a: [u8; 8 * m, 8 * n], b: [u8; 8 * m, 8 * n], d: out [i32; m, n]) {
    for i in 0..m, j in 0..n {
        let mut s = 0;
        for p in 0..8, q in 0..8 { s += abs(a[8 * i + p, 8 * j + q] as i32 - b[8 * i + p, 8 * j + q] as i32); }
        d[i, j] = s;
    }
}
