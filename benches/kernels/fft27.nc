// group: permute
// sizes: m=61; m=2001
// tolerance: 5e-6

fn twiddles<N>(power: f32) -> [c32; N] {
    [for k in 0..N {
        let t = -2.0 * power * (k as f32) / (3 * N) as f32;
        complex(cospi(t), sinpi(t))
    }]
}

fn fft<N>(v: [c32; N]) -> [c32; N] {
    if N == 1 { v } else {
        let a = fft(v[0..N step 3]);
        let b = fft(v[1..N step 3]) * twiddles::<N / 3>(1.0);
        let c = fft(v[2..N step 3]) * twiddles::<N / 3>(2.0);
        let (middle, turned) = (a - (b + c) * 0.5, (b - c) * complex(0.0, -0.8660254037844386));
        concat(a + (b + c), middle + turned, middle - turned)
    }
}

/// The forward Fourier transform of each of m rows of 27 points, in radix 3.
kernel fft27(m: size, x: [c32; m, 27], y: out [c32; m, 27]) {
    for i in 0..m { y[i] = fft(x[i]); }
}
