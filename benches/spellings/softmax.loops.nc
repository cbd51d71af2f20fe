kernel softmax(m: size, n: size, x: [f32; m, n], y: out [f32; m, n]) where n >= 1 {
    for i in 0..m {
        let (mut most, mut total) = (x[i, 0], 0.0);
        for j in 1..n { most = max(most, x[i, j]); }
        for j in 0..n {
            y[i, j] = exp(x[i, j] - most);
            total += y[i, j];
        }
        for j in 0..n { y[i, j] /= total; }
    }
}
