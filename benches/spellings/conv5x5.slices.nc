kernel conv5x5(m: size, n: size, x: [f32; m + 4, n + 4], w: [f32; 5, 5], y: out [f32; m, n]) {
    y[..] = [for i in 0..m, j in 0..n { sum(w * x[i..i + 5, j..j + 5]) }];
}
