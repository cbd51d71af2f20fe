kernel fir(n: size, x: [f32; n + 15], h: [f32; 16], y: out [f32; n]) {
    y[..] = 0.0;
    for k in 0..16 { y[..] += h[k] * x[k..k + n]; }
}
