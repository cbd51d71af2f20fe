// sizes: m=200 n=500

/// A matrix times a vector.
#[retype]
kernel apply(m: size, n: size, a: [f64; m, n] in -1.0..=1.0, x: [f64; n] in -1.0..=1.0,
             y: out [f64; m] within abs 1.0) where n <= 512 {
    for i in 0..m { y[i] = sum(a[i] * x); }
}
