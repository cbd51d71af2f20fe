#include <stdint.h>

int givens(int64_t m, int64_t n, const double *restrict c, const double *restrict s, double (*restrict a)[n])
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            double u = a[i][j], v = a[i + 1][j];
            a[i][j] = c[i] * u + s[i] * v;
            a[i + 1][j] = c[i] * v - s[i] * u;
        }
    return 0;
}
