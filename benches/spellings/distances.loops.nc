kernel distances(m: size, n: size, d: size, x: [f32; m, d], y: [f32; n, d], r: out [f32; m, n]) {
    for i in 0..m, j in 0..n {
        r[i, j] = 0.0;
        for k in 0..d { r[i, j] += (x[i, k] - y[j, k]) * (x[i, k] - y[j, k]); }
    }
}
