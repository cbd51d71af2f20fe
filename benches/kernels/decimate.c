#include <stdint.h>

int decimate(int64_t n, int64_t taps, const float *restrict x, const float *restrict h, float *restrict y)
{
    for (int64_t i = 0; i < n; i++) {
        float s = 0;
        for (int64_t t = 0; t < taps; t++) s += h[t] * x[4 * i + t];
        y[i] = s;
    }
    return 0;
}
