kernel conv5x5(m: size, n: size, x: [f32; m + 4, n + 4], w: [f32; 5, 5], y: out [f32; m, n]) {
    y[..] = 0.0;
    for u in 0..5, v in 0..5 { y[..] += w[u, v] * x[u..u + m, v..v + n]; }
}
