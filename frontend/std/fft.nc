/// The discrete Fourier transform, unscaled: element k is the sum of v[j] exp(-2πi jk / N).
fn fft<T: complex, N>(v: [T; N]) -> [T; N] {
    static_assert(popcount(N) == 1 && N <= 1024, "the length for `fft` must be a power of two from 1 to 1024, found {N}");
    butterflies(v, twiddles::<T, N / 2>(-1.0))
}

/// The inverse of `fft`: element j is the sum of v[k] exp(2πi jk / N), divided by N.
fn ifft<T: complex, N>(v: [T; N]) -> [T; N] {
    static_assert(popcount(N) == 1 && N <= 1024, "the length for `ifft` must be a power of two from 1 to 1024, found {N}");
    butterflies(v, twiddles::<T, N / 2>(1.0)) * (1.0 / N)
}

// Half a turn of the unit circle in H steps. The angles are exact, and each part is rounded to T once.
#[fp_model(consistent)]
fn twiddles<T, H>(direction: f64) -> [T; H] {
    [for k in 0..H {
        let angle = direction * (k as f64) / (H as f64);
        complex(cospi(angle), sinpi(angle)) as T
    }]
}

// Radix 2, by decimation in time.
fn butterflies<T, N, H>(v: [T; N], twiddles: [T; H]) -> [T; N] {
    if N == 1 { v } else {
        let coarser = twiddles[0..H step 2];
        let even = butterflies(v[0..N step 2], coarser);
        let odd = butterflies(v[1..N step 2], coarser) * twiddles;
        concat(even + odd, even - odd)
    }
}
