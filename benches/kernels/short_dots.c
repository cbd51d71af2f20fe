#include <stdint.h>

int short_dots(int64_t n, const float (*restrict a)[8], const float (*restrict b)[8], float *restrict y)
{
    for (int64_t i = 0; i < n; i++) {
        float s = 0;
        for (int q = 0; q < 8; q++) s += a[i][q] * b[i][q];
        y[i] = s;
    }
    return 0;
}
