#include <complex.h>
#include <stdint.h>

int complex_product(int64_t m, int64_t n, int64_t k, const float complex *restrict a,
                    const float complex *restrict b, float complex *restrict c)
{
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j < n; j++) c[i * n + j] = 0;
        for (int64_t p = 0; p < k; p++)
            for (int64_t j = 0; j < n; j++) c[i * n + j] += a[i * k + p] * b[p * n + j];
    }
    return 0;
}
