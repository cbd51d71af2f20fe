#include <stdint.h>

int autocorrelation(int64_t n, int64_t lags, const float *restrict x, float *restrict r)
{
    for (int64_t lag = 0; lag < lags; lag++) {
        float s = 0;
        for (int64_t i = lag; i < n; i++) s += x[i] * x[i - lag];
        r[lag] = s;
    }
    return 0;
}
