#include <stdint.h>

int scaled_product(int64_t m, int64_t n, int64_t k, double alpha, double beta, const double *restrict a,
                   const double *restrict b, double *restrict c)
{
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j < n; j++) c[i * n + j] *= beta;
        for (int64_t p = 0; p < k; p++)
            for (int64_t j = 0; j < n; j++) c[i * n + j] += alpha * a[i * k + p] * b[p * n + j];
    }
    return 0;
}
