#include <stdint.h>

int mvt(int64_t n, const double (*restrict a)[n], const double *restrict y1, const double *restrict y2,
        double *restrict x1, double *restrict x2)
{
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) x1[i] += a[i][j] * y1[j];
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) x2[i] += a[j][i] * y2[j];
    return 0;
}
