#include <stdint.h>

int atax(int64_t m, int64_t n, const double (*restrict a)[n], const double *restrict x, double *restrict y)
{
    for (int64_t j = 0; j < n; j++) y[j] = 0;
    for (int64_t i = 0; i < m; i++) {
        double t = 0;
        for (int64_t j = 0; j < n; j++) t += a[i][j] * x[j];
        for (int64_t j = 0; j < n; j++) y[j] += a[i][j] * t;
    }
    return 0;
}
