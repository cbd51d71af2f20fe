// sizes: m=150 n=200

/// A 5 by 5 binomial blur.
#[retype]
kernel blur(m: size, n: size, image: [f64; m + 4, n + 4] in 0.0..=1.0, blurred: out [f64; m, n] within abs 0.001) {
    let weights: [f64; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
    for i in 0..m, j in 0..n {
        let mut total: f64 = 0.0;
        for a in 0..5, b in 0..5 { total += weights[a] * weights[b] * image[i + a, j + b]; }
        blurred[i, j] = total;
    }
}
