// group: batch2
// sizes: n=24 d=32; n=256 d=64
// tolerance: 1e-4

/// One head of attention.
kernel attention(n: size, d: size, q: [f32; n, d], k: [f32; n, d], v: [f32; n, d], y: out [f32; n, d]) {
    for i in 0..n {
        let scores = [for j in 0..n { sum(q[i] * k[j]) / sqrt(d as f32) }];
        let weights = exp(scores - maximum(scores));
        let total = sum(weights);
        for c in 0..d { y[i, c] = sum(weights * v[.., c]) / total; }
    }
}
