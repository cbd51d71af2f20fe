// sizes: m=200

/// The Fourier transform of each of m rows of 64 points.
#[retype]
kernel fft(m: size, x: [c64; m, 64] in -1.0..=1.0, y: out [c64; m, 64] within abs 0.25) {
    for i in 0..m { y[i] = std::fft(x[i]); }
}
