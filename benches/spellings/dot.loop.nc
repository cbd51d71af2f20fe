kernel dot(n: size, x: [f32; n], y: [f32; n]) -> f32 {
    let mut s = 0.0;
    for i in 0..n { s += x[i] * y[i]; }
    s
}
