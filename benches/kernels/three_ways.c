#include <stdint.h>

int three_ways(int64_t n, const float *restrict b, const float *restrict c, const float *restrict d, float *restrict a)
{
    for (int64_t i = 0; i < n; i++) {
        if (d[i] < 0) a[i] += b[i] * c[i];
        else if (d[i] == 0) a[i] += b[i] * b[i];
        else a[i] += c[i] * c[i];
    }
    return 0;
}
