#include <stdint.h>

int solve(int64_t m, int64_t n, const double *restrict a, const double *restrict d, const double *restrict b,
          double *restrict x)
{
    for (int64_t i = 0; i < m; i++) {
        double *restrict row = x + i * n;
        for (int64_t j = 0; j < n; j++) row[j] = b[i * n + j];
        for (int64_t p = 0; p < i; p++)
            for (int64_t j = 0; j < n; j++) row[j] -= a[i * m + p] * x[p * n + j];
        for (int64_t j = 0; j < n; j++) row[j] /= d[i];
    }
    return 0;
}
