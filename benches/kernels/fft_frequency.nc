// group: permute
// sizes: m=15; m=501
// tolerance: 5e-6

fn root(k: i64, n: i64) -> c32 {
    let turns = -2.0 * (k as f64) / (n as f64);
    complex(cospi(turns) as f32, sinpi(turns) as f32)
}

// Decimation in frequency.
fn fft<N>(v: [c32; N]) -> [c32; N] {
    if N == 1 { v } else {
        let (a, b) = (v[..N / 2], v[N / 2..]);
        interleave(fft(a + b), fft((a - b) * [for k in 0..N / 2 { root(k, N) }]))
    }
}

/// The forward Fourier transform of each of m rows of 64 points.
kernel fft_frequency(m: size, x: [c32; m, 64], y: out [c32; m, 64]) {
    for i in 0..m { y[i] = fft(x[i]); }
}
