#include <stdint.h>

int coupled_sums(int64_t n, const float *restrict c, const float *restrict d, const float *restrict e,
                 float *restrict a, float *restrict b, float *restrict result)
{
    float total = 0;
    for (int64_t i = 0; i < n; i++) {
        a[i] = c[i] + d[i];
        total += a[i];
        b[i] = c[i] + e[i];
        total += b[i];
    }
    *result = total;
    return 0;
}
