// sizes: n=20000

/// The brightness of pixels in three planes.
#[retype]
kernel luma(n: size, r: [f64; n] in 0.0..=1.0, g: [f64; n] in 0.0..=1.0, b: [f64; n] in 0.0..=1.0,
            y: out [f64; n] within abs 0.001) {
    y[..] = 0.2126 * r + 0.7152 * g + 0.0722 * b;
}
