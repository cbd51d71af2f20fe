#include <stdint.h>

int integer_product(int64_t m, int64_t n, int64_t k, const int16_t *restrict a, const int16_t *restrict b,
                    int32_t *restrict c)
{
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j < n; j++) c[i * n + j] = 0;
        for (int64_t p = 0; p < k; p++)
            for (int64_t j = 0; j < n; j++) c[i * n + j] += a[i * k + p] * b[p * n + j];
    }
    return 0;
}
