#include <stdint.h>

int long_filter(int64_t n, int64_t taps, const float *restrict x, const float *restrict h, float *restrict y)
{
    for (int64_t i = 0; i < n; i++) {
        float s = 0;
        for (int64_t p = 0; p < taps; p++) s += x[i + p] * h[p];
        y[i] = s;
    }
    return 0;
}
