#include <stdint.h>

int gemver(int64_t n, const double *restrict u1, const double *restrict v1, const double *restrict u2,
           const double *restrict v2, const double *restrict y, const double *restrict z, double (*restrict a)[n],
           double *restrict x, double *restrict w)
{
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) a[i][j] += u1[i] * v1[j] + u2[i] * v2[j];
    for (int64_t i = 0; i < n; i++) x[i] = z[i];
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++) x[i] += 1.2 * a[j][i] * y[j];
    for (int64_t i = 0; i < n; i++) {
        double s = 0;
        for (int64_t j = 0; j < n; j++) s += 1.5 * a[i][j] * x[j];
        w[i] = s;
    }
    return 0;
}
