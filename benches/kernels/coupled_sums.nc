// group: batch2
// sizes: n=1001; n=32000
// fill: c=0..1
// tolerance: 1e-4

/// Writes two sums of arrays, and adds up both.
kernel coupled_sums(n: size, c: [f32; n], d: [f32; n], e: [f32; n], a: out [f32; n], b: out [f32; n]) -> f32 {
    let mut total = 0.0;
    for i in 0..n {
        a[i] = c[i] + d[i];
        total += a[i];
        b[i] = c[i] + e[i];
        total += b[i];
    }
    total
}
