// group: batch1
// sizes: n=1001; n=32000
// tolerance: 1e-6

/// One of three updates, by the sign of d.
kernel three_ways(n: size, b: [f32; n], c: [f32; n], d: [f32; n], a: mut [f32; n]) {
    for i in 0..n {
        if d[i] < 0.0 {
            a[i] += b[i] * c[i];
        } else if d[i] == 0.0 {
            a[i] += b[i] * b[i];
        } else {
            a[i] += c[i] * c[i];
        }
    }
}
