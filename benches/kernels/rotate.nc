// group: batch4
// sizes: m=40 n=100; m=480 n=640
// tolerance: 1e-06

/// Turns an image about its centre, by the nearest pixel. What comes from outside is black.
kernel rotate(m: size, n: size, x: [f32; m, n], y: out [f32; m, n]) {
    let (down, across) = ((m / 2) as f32, (n / 2) as f32);
    for i in 0..m, j in 0..n {
        let (u, v) = (i as f32 - down, j as f32 - across);
        let p = floor(0.875 * u - 0.484375 * v + down + 0.5) as i32;
        let q = floor(0.484375 * u + 0.875 * v + across + 0.5) as i32;
        y[i, j] = if p >= 0 && (p as i64) < m && q >= 0 && (q as i64) < n { x[p, q] } else { 0.0 };
    }
}
