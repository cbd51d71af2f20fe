kernel fir(n: size, x: [f32; n + 15], h: [f32; 16], y: out [f32; n]) {
    for i in 0..n {
        y[i] = 0.0;
        for k in 0..16 { y[i] += h[k] * x[i + k]; }
    }
}
