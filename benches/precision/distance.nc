// sizes: n=20000

/// The distance of each point from the origin.
#[retype]
kernel distance(n: size, x: [f64; n] in 1.0..=10.0, y: [f64; n] in 1.0..=10.0, d: out [f64; n] within abs 0.012) {
    d[..] = sqrt(x * x + y * y);
}
