// group: batch2
// sizes: n=240 lags=11; n=4096 lags=400
// tolerance: 1e-4

/// The autocorrelation of a frame of sound.
kernel autocorrelation(n: size, lags: size, x: [f32; n], r: out [f32; lags]) {
    for lag in 0..lags {
        let mut s = 0.0;
        for i in lag..n { s += x[i] * x[i - lag]; }
        r[lag] = s;
    }
}
