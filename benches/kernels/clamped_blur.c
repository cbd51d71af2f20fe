#include <stdint.h>

static const float TAPS[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};

static inline int64_t clamp(int64_t k, int64_t last) { return k < 0 ? 0 : k > last ? last : k; }

int clamped_blur(int64_t m, int64_t n, const float (*restrict x)[n], float (*restrict work)[n], float (*restrict y)[n])
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            float s = 0;
            for (int t = 0; t < 5; t++) s += TAPS[t] * x[i][clamp(j + t - 2, n - 1)];
            work[i][j] = s;
        }
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            float s = 0;
            for (int t = 0; t < 5; t++) s += TAPS[t] * work[clamp(i + t - 2, m - 1)][j];
            y[i][j] = s;
        }
    return 0;
}
