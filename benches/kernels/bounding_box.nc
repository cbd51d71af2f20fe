// group: probes
// sizes: n=500; n=50003
// tolerance: 0

kernel bounding_box(n: size, p: [f32; n, 3], low: out [f32; 3], high: out [f32; 3]) {
    low[..] = 1e30;
    high[..] = -1e30;
    for i in 0..n, c in 0..3 {
        low[c] = min(low[c], p[i, c]);
        high[c] = max(high[c], p[i, c]);
    }
}
