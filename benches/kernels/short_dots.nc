// group: probes
// sizes: n=100; n=3003
// tolerance: 1e-05

/// The dot product of each pair of short vectors.
kernel short_dots(n: size, a: [f32; n, 8], b: [f32; n, 8], y: out [f32; n]) {
    for i in 0..n {
        let mut s: f32 = 0.0;
        for q in 0..8 { s += a[i, q] * b[i, q]; }
        y[i] = s;
    }
}
