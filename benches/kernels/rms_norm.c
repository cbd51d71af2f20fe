#include <math.h>
#include <stdint.h>

int rms_norm(int64_t m, int64_t n, const float (*restrict x)[n], const float *restrict gain, float (*restrict y)[n])
{
    for (int64_t i = 0; i < m; i++) {
        float s = 0;
        for (int64_t j = 0; j < n; j++) s += x[i][j] * x[i][j];
        float size = sqrtf(s / n + 1e-6f);
        for (int64_t j = 0; j < n; j++) y[i][j] = x[i][j] * gain[j] / size;
    }
    return 0;
}
