kernel variance(n: size, x: [f64; n]) -> f64 where n >= 2 {
    let (mut mean, mut squares) = (0.0, 0.0);
    for i in 0..n { mean += x[i]; }
    mean /= n as f64;
    for i in 0..n { squares += pow(x[i] - mean, 2.0); }
    squares / ((n - 1) as f64)
}
