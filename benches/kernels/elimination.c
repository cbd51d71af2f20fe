#include <stdint.h>

int elimination(int64_t n, const double *restrict a, double *restrict f)
{
    for (int64_t i = 0; i < n * n; i++) f[i] = a[i];
    for (int64_t i = 0; i < n; i++) f[i * n + i] += 1;
    for (int64_t p = 0; p < n; p++)
        for (int64_t i = p + 1; i < n; i++) {
            const double factor = f[i * n + p] /= f[p * n + p];
            for (int64_t j = p + 1; j < n; j++) f[i * n + j] -= factor * f[p * n + j];
        }
    return 0;
}
