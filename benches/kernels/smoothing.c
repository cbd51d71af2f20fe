#include <stdint.h>

int smoothing(int64_t n, const float *restrict keep, const float *restrict x, float *restrict y)
{
    for (int64_t i = 0; i < n; i++) y[i + 1] = keep[i] * y[i] + x[i];
    return 0;
}
