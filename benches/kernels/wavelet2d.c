#include <stdint.h>

static const float LOW[4] = {0.48296291f, 0.83651630f, 0.22414387f, -0.12940952f};
static const float HIGH[4] = {-0.12940952f, -0.22414387f, 0.83651630f, -0.48296291f};

static inline float filter(const float *taps, const float *v)
{
    return taps[0] * v[0] + taps[1] * v[1] + taps[2] * v[2] + taps[3] * v[3];
}

// Filters each row of x into a column of y, its coarse half above its details.
static inline void rows_to_columns(int64_t rows, int64_t half, const float *restrict x, float *restrict y)
{
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < half; j++) {
            const float *v = x + i * (2 * half + 2) + 2 * j;
            y[j * rows + i] = filter(LOW, v);
            y[(half + j) * rows + i] = filter(HIGH, v);
        }
}

int wavelet2d(int64_t m, int64_t n, const float *restrict x, float *restrict turned, float *restrict y)
{
    rows_to_columns(2 * m + 2, n, x, turned);
    rows_to_columns(2 * n, m, turned, y);
    return 0;
}
