#include <stdint.h>

// Radix-4 Stockham transform. Between passes a row is N real parts, then N imaginary parts.
enum { N = 64, Q = N / 4 };

// Wn holds exp(-2 pi i r p / n) for p < n / 4: the real parts, then the imaginary, for r = 1, 2, 3.
static const float W64[6 * 16] = {
    1.0f, 0.9951847f, 0.98078525f, 0.95694035f, 0.9238795f, 0.8819213f,
    0.8314696f, 0.77301043f, 0.70710677f, 0.6343933f, 0.55557024f, 0.47139674f,
    0.38268343f, 0.29028466f, 0.19509032f, 0.09801714f,
    0.0f, -0.09801714f, -0.19509032f, -0.29028466f, -0.38268343f, -0.47139674f,
    -0.55557024f, -0.6343933f, -0.70710677f, -0.77301043f, -0.8314696f, -0.8819213f,
    -0.9238795f, -0.95694035f, -0.98078525f, -0.9951847f,
    1.0f, 0.98078525f, 0.9238795f, 0.8314696f, 0.70710677f, 0.55557024f,
    0.38268343f, 0.19509032f, 0.0f, -0.19509032f, -0.38268343f, -0.55557024f,
    -0.70710677f, -0.8314696f, -0.9238795f, -0.98078525f,
    0.0f, -0.19509032f, -0.38268343f, -0.55557024f, -0.70710677f, -0.8314696f,
    -0.9238795f, -0.98078525f, -1.0f, -0.98078525f, -0.9238795f, -0.8314696f,
    -0.70710677f, -0.55557024f, -0.38268343f, -0.19509032f,
    1.0f, 0.95694035f, 0.8314696f, 0.6343933f, 0.38268343f, 0.09801714f,
    -0.19509032f, -0.47139674f, -0.70710677f, -0.8819213f, -0.98078525f, -0.9951847f,
    -0.9238795f, -0.77301043f, -0.55557024f, -0.29028466f,
    0.0f, -0.29028466f, -0.55557024f, -0.77301043f, -0.9238795f, -0.9951847f,
    -0.98078525f, -0.8819213f, -0.70710677f, -0.47139674f, -0.19509032f, 0.09801714f,
    0.38268343f, 0.6343933f, 0.8314696f, 0.95694035f,
};

static const float W16[6 * 4] = {
    1.0f, 0.9238795f, 0.70710677f, 0.38268343f,
    0.0f, -0.38268343f, -0.70710677f, -0.9238795f,
    1.0f, 0.70710677f, 0.0f, -0.70710677f,
    0.0f, -0.70710677f, -1.0f, -0.70710677f,
    1.0f, 0.38268343f, -0.70710677f, -0.9238795f,
    0.0f, -0.9238795f, -0.70710677f, 0.38268343f,
};

// Splits each of s interleaved transforms of length 4 h into four of length h.
static inline void pass(int h, int s, const float *restrict w, const float *restrict x,
                        float *restrict y)
{
    for (int p = 0; p < h; p++) {
        for (int q = 0; q < s; q++) {
            const float *re = x + s * p + q, *im = re + N;
            const float ar = re[0] + re[2 * Q], ai = im[0] + im[2 * Q];
            const float br = re[0] - re[2 * Q], bi = im[0] - im[2 * Q];
            const float cr = re[Q] + re[3 * Q], ci = im[Q] + im[3 * Q];
            const float dr = re[Q] - re[3 * Q], di = im[Q] - im[3 * Q];
            const float r1 = br + di, i1 = bi - dr;
            const float r2 = ar - cr, i2 = ai - ci;
            const float r3 = br - di, i3 = bi + dr;
            float *yr = y + 4 * s * p + q, *yi = yr + N;
            yr[0] = ar + cr;
            yi[0] = ai + ci;
            yr[s] = r1 * w[p] - i1 * w[h + p];
            yi[s] = r1 * w[h + p] + i1 * w[p];
            yr[2 * s] = r2 * w[2 * h + p] - i2 * w[3 * h + p];
            yi[2 * s] = r2 * w[3 * h + p] + i2 * w[2 * h + p];
            yr[3 * s] = r3 * w[4 * h + p] - i3 * w[5 * h + p];
            yi[3 * s] = r3 * w[5 * h + p] + i3 * w[4 * h + p];
        }
    }
}

// The last pass has no twiddles, and writes interleaved complex numbers.
static inline void last_pass(const float *restrict x, float *restrict y)
{
    for (int q = 0; q < Q; q++) {
        const float *re = x + q, *im = re + N;
        const float ar = re[0] + re[2 * Q], ai = im[0] + im[2 * Q];
        const float br = re[0] - re[2 * Q], bi = im[0] - im[2 * Q];
        const float cr = re[Q] + re[3 * Q], ci = im[Q] + im[3 * Q];
        const float dr = re[Q] - re[3 * Q], di = im[Q] - im[3 * Q];
        float *z = y + 2 * q;
        z[0] = ar + cr;
        z[1] = ai + ci;
        z[2 * Q] = br + di;
        z[2 * Q + 1] = bi - dr;
        z[4 * Q] = ar - cr;
        z[4 * Q + 1] = ai - ci;
        z[6 * Q] = br - di;
        z[6 * Q + 1] = bi + dr;
    }
}

int fft_frequency(int64_t m, const float *restrict x, float *restrict y)
{
    for (int64_t i = 0; i < m; i++, x += 2 * N, y += 2 * N) {
        _Alignas(64) float a[2 * N], b[2 * N];
        for (int k = 0; k < N; k++) {
            a[k] = x[2 * k];
            a[N + k] = x[2 * k + 1];
        }
        pass(16, 1, W64, a, b);
        pass(4, 4, W16, b, a);
        last_pass(a, y);
    }
    return 0;
}

// The other styles of the same transform link to this file.
__typeof__(fft_frequency) fft_in_place __attribute__((alias("fft_frequency")));
__typeof__(fft_frequency) fft_radix4 __attribute__((alias("fft_frequency")));
__typeof__(fft_frequency) fft_rows __attribute__((alias("fft_frequency")));
