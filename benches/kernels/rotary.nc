// group: batch5
// sizes: n=16 heads=4 pairs=16; n=128 heads=8 pairs=32
// fill: rate=0..1
// tolerance: 0.0001

/// Turns each pair of features by an angle that grows with the position.
kernel rotary(n: size, heads: size, pairs: size, rate: [f32; pairs], x: [f32; n, heads, 2 * pairs],
              y: out [f32; n, heads, 2 * pairs]) {
    for t in 0..n, h in 0..heads, k in 0..pairs {
        let angle = (t as f32) * rate[k];
        let (a, b) = (x[t, h, 2 * k], x[t, h, 2 * k + 1]);
        y[t, h, 2 * k] = a * cos(angle) - b * sin(angle);
        y[t, h, 2 * k + 1] = a * sin(angle) + b * cos(angle);
    }
}
