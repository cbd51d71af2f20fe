// group: batch4
// sizes: n=1001; n=32000
// tolerance: 1e-05

/// The first statement reads what the second wrote an iteration before.
kernel crossed_statements(n: size, c: [f32; n], d: [f32; n], e: [f32; n], a: mut [f32; n], b: mut [f32; n]) {
    for i in 1..n - 1 {
        a[i] = b[i - 1] + c[i] * d[i];
        b[i] = b[i + 1] - e[i] * d[i];
    }
}
