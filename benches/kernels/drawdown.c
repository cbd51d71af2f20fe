#include <stdint.h>

int drawdown(int64_t n, const float *restrict x, float *restrict y)
{
    float peak = -2.0f;
    for (int64_t i = 0; i < n; i++) {
        if (x[i] > peak)
            peak = x[i];
        y[i] = peak - x[i];
    }
    return 0;
}
