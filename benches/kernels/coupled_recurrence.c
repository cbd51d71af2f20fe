#include <stdint.h>

int coupled_recurrence(int64_t n, const float *restrict c, const float *restrict d, const float *restrict e,
                       float *restrict a, float *restrict b)
{
    for (int64_t i = 1; i < n; i++) {
        a[i] = b[i - 1] + c[i] * d[i];
        b[i] = a[i] + c[i] * e[i];
    }
    return 0;
}
