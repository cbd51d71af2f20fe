// group: permute
// sizes: m=15; m=501
// tolerance: 5e-6

fn root(k: i64, n: i64) -> c32 {
    let turns = -2.0 * (k as f64) / (n as f64);
    complex(cospi(turns) as f32, sinpi(turns) as f32)
}

fn quarter<N, R>(v: [c32; N]) -> [c32; N / 4] { fft(v[R..N step 4]) * [for k in 0..N / 4 { root(R * k, N) }] }

fn fft<N>(v: [c32; N]) -> [c32; N] {
    if N == 1 { v } else {
        let (a, b, c, d) = (quarter::<N, 0>(v), quarter::<N, 1>(v), quarter::<N, 2>(v), quarter::<N, 3>(v));
        let turned = (b - d) * complex(0, -1);
        concat((a + c) + (b + d), (a - c) + turned, (a + c) - (b + d), (a - c) - turned)
    }
}

/// The forward Fourier transform of each of m rows of 64 points.
kernel fft_radix4(m: size, x: [c32; m, 64], y: out [c32; m, 64]) {
    for i in 0..m { y[i] = fft(x[i]); }
}
