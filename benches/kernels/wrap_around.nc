// group: batch3
// sizes: n=1001; n=32000
// tolerance: 1e-6

/// Averages each element with the two before it, which wrap round at the start.
kernel wrap_around(n: size, b: [f32; n + 2], a: out [f32; n + 2]) {
    let (mut last, mut before) = (n + 1, n);
    for i in 0..n + 2 {
        a[i] = (b[i] + b[last] + b[before]) * 0.333;
        before = last;
        last = i;
    }
}
