// sizes: n=20000

/// The series of the sine, to the ninth power.
#[retype]
kernel series(n: size, x: [f64; n] in -1.57..=1.57, y: out [f64; n] within abs 0.002) {
    for i in 0..n {
        let s = x[i] * x[i];
        y[i] = x[i] * (1.0 + s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s / 362880.0))));
    }
}
