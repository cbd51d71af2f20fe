// group: batch6
// sizes: n=1001; n=32000
// tolerance: 0.0001

/// Two arrays, each of which builds on the other.
kernel coupled_recurrence(n: size, c: [f32; n], d: [f32; n], e: [f32; n], a: mut [f32; n], b: mut [f32; n]) {
    for i in 1..n {
        a[i] = b[i - 1] + c[i] * d[i];
        b[i] = a[i] + c[i] * e[i];
    }
}
