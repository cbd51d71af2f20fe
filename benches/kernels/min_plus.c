#include <stdint.h>

int min_plus(int64_t m, int64_t n, int64_t k, const float *restrict a, const float *restrict b, float *restrict c)
{
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j < n; j++) c[i * n + j] = 1e30f;
        for (int64_t p = 0; p < k; p++)
            for (int64_t j = 0; j < n; j++) {
                const float way = a[i * k + p] + b[p * n + j];
                c[i * n + j] = way < c[i * n + j] ? way : c[i * n + j];
            }
    }
    return 0;
}
