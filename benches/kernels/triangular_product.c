#include <stdint.h>

int triangular_product(int64_t m, int64_t n, const double *restrict a, const double *restrict b, double *restrict c)
{
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j < n; j++) c[i * n + j] = 0;
        for (int64_t p = 0; p <= i; p++)
            for (int64_t j = 0; j < n; j++) c[i * n + j] += a[i * m + p] * b[p * n + j];
    }
    return 0;
}
