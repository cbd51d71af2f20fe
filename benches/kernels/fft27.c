#include <stdint.h>

// Radix-3 Stockham transform. Between passes a row is N real parts, then N imaginary parts.
enum { N = 27, T = N / 3 };

// Wn holds exp(-2 pi i r p / n) for p < n / 3: the real parts, then the imaginary, for r = 1, 2.
static const float W27[4 * 9] = {
    1.00000000f, 0.97304487f, 0.89363264f, 0.76604444f, 0.59715859f, 0.39607977f, 0.17364818f, -0.05814483f, -0.28680323f,
    0.00000000f, -0.23061587f, -0.44879918f, -0.64278761f, -0.80212319f, -0.91821611f, -0.98480775f, -0.99830816f, -0.95798951f,
    1.00000000f, 0.89363264f, 0.59715859f, 0.17364818f, -0.28680323f, -0.68624164f, -0.93969262f, -0.99323836f, -0.83548781f,
    0.00000000f, -0.44879918f, -0.80212319f, -0.98480775f, -0.95798951f, -0.72737364f, -0.34202014f, 0.11609291f, 0.54950898f,
};
static const float W9[4 * 3] = {
    1.00000000f, 0.76604444f, 0.17364818f,
    0.00000000f, -0.64278761f, -0.98480775f,
    1.00000000f, 0.17364818f, -0.93969262f,
    0.00000000f, -0.98480775f, -0.34202014f,
};

// Splits each of s interleaved transforms of length 3 h into three of length h. The last has no twiddles.
static inline void pass(int h, int s, const float *restrict w, const float *restrict x, float *restrict y)
{
    for (int p = 0; p < h; p++) {
        for (int q = 0; q < s; q++) {
            const float *re = x + s * p + q, *im = re + N;
            const float sr = re[T] + re[2 * T], si = im[T] + im[2 * T];
            const float dr = 0.8660254f * (im[T] - im[2 * T]), di = 0.8660254f * (re[2 * T] - re[T]);
            const float mr = re[0] - 0.5f * sr, mi = im[0] - 0.5f * si;
            const float r1 = mr + dr, i1 = mi + di, r2 = mr - dr, i2 = mi - di;
            float *yr = y + 3 * s * p + q, *yi = yr + N;
            yr[0] = re[0] + sr;
            yi[0] = im[0] + si;
            yr[s] = h == 1 ? r1 : r1 * w[p] - i1 * w[h + p];
            yi[s] = h == 1 ? i1 : r1 * w[h + p] + i1 * w[p];
            yr[2 * s] = h == 1 ? r2 : r2 * w[2 * h + p] - i2 * w[3 * h + p];
            yi[2 * s] = h == 1 ? i2 : r2 * w[3 * h + p] + i2 * w[2 * h + p];
        }
    }
}

int fft27(int64_t m, const float *restrict x, float *restrict y)
{
    for (int64_t i = 0; i < m; i++, x += 2 * N, y += 2 * N) {
        _Alignas(64) float a[2 * N], b[2 * N];
        for (int k = 0; k < N; k++) {
            a[k] = x[2 * k];
            a[N + k] = x[2 * k + 1];
        }
        pass(9, 1, W27, a, b);
        pass(3, 3, W9, b, a);
        pass(1, 9, 0, a, b);
        for (int k = 0; k < N; k++) {
            y[2 * k] = b[k];
            y[2 * k + 1] = b[N + k];
        }
    }
    return 0;
}
