#include <stdint.h>

int row_products(int64_t m, int64_t n, const float *restrict a, const float *restrict x, float *restrict y)
{
    for (int64_t i = 0; i < m; i++) {
        float s = 0;
        for (int64_t j = 0; j < n; j++) s += a[i * n + j] * x[j];
        y[i] = s;
    }
    return 0;
}
