#include <stdint.h>

int two_products(int64_t m, int64_t n, const double *restrict a, const double *restrict p, const double *restrict r,
                 double *restrict q, double *restrict s)
{
    for (int64_t j = 0; j < n; j++) s[j] = 0;
    for (int64_t i = 0; i < m; i++) {
        q[i] = 0;
        for (int64_t j = 0; j < n; j++) {
            s[j] += r[i] * a[i * n + j];
            q[i] += a[i * n + j] * p[j];
        }
    }
    return 0;
}
