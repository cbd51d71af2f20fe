#include <stdint.h>

int moving_mean(int64_t n, int64_t w, const double *restrict x, double *restrict y)
{
    double s = 0;
    for (int64_t i = 0; i < w; i++) s += x[i];
    for (int64_t i = 0; i < n; i++) {
        y[i] = s / w;
        s += x[i + w] - x[i];
    }
    return 0;
}
