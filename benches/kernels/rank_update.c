#include <stdint.h>

int rank_update(int64_t n, int64_t k, const double *restrict a, double *restrict c)
{
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j <= i; j++)
            for (int64_t p = 0; p < k; p++) c[i * n + j] += a[i * k + p] * a[j * k + p];
    return 0;
}
