// group: batch2
// sizes: h=40 w=50 m=53 n=71; h=360 w=480 m=480 n=640
// tolerance: 1e-3

/// Resizes an image by bilinear interpolation.
kernel resize(h: size, w: size, m: size, n: size, x: [f32; h + 1, w + 1], y: out [f32; m, n]) {
    let (down, across) = ((h as f32) / (m as f32), (w as f32) / (n as f32));
    for i in 0..m, j in 0..n {
        let (u, v) = ((i as f32) * down, (j as f32) * across);
        let (p, q) = (u as i32, v as i32);
        let (s, t) = (u - p as f32, v - q as f32);
        let top = x[p, q] + t * (x[p, q + 1] - x[p, q]);
        let bottom = x[p + 1, q] + t * (x[p + 1, q + 1] - x[p + 1, q]);
        y[i, j] = top + s * (bottom - top);
    }
}
