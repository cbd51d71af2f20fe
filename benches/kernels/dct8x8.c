#include <stdint.h>

static const float C1 = 0.98078528f, C2 = 0.92387953f, C3 = 0.83146961f, C4 = 0.70710678f, C5 = 0.55557023f,
                   C6 = 0.38268343f, C7 = 0.19509032f;

// Transforms each column of x into a row of y.
static inline void columns_as_rows(const float *restrict x, float *restrict y)
{
    for (int j = 0; j < 8; j++) {
        const float *v = x + j;
        const float s0 = v[0] + v[56], s1 = v[8] + v[48], s2 = v[16] + v[40], s3 = v[24] + v[32];
        const float d0 = v[0] - v[56], d1 = v[8] - v[48], d2 = v[16] - v[40], d3 = v[24] - v[32];
        const float p = s0 + s3, q = s1 + s2, r = s0 - s3, t = s1 - s2;
        y[8 * j] = p + q;
        y[8 * j + 1] = C1 * d0 + C3 * d1 + C5 * d2 + C7 * d3;
        y[8 * j + 2] = C2 * r + C6 * t;
        y[8 * j + 3] = C3 * d0 - C7 * d1 - C1 * d2 - C5 * d3;
        y[8 * j + 4] = C4 * (p - q);
        y[8 * j + 5] = C5 * d0 - C1 * d1 + C7 * d2 + C3 * d3;
        y[8 * j + 6] = C6 * r - C2 * t;
        y[8 * j + 7] = C7 * d0 - C5 * d1 + C3 * d2 - C1 * d3;
    }
}

int dct8x8(int64_t m, const float *restrict x, float *restrict y)
{
    for (int64_t i = 0; i < m; i++) {
        _Alignas(64) float turned[64];
        columns_as_rows(x + 64 * i, turned);
        columns_as_rows(turned, y + 64 * i);
    }
    return 0;
}
