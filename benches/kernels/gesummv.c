#include <stdint.h>

int gesummv(int64_t n, const double (*restrict a)[n], const double (*restrict b)[n], const double *restrict x,
            double *restrict y)
{
    for (int64_t i = 0; i < n; i++) {
        double s = 0, t = 0;
        for (int64_t j = 0; j < n; j++) {
            s += a[i][j] * x[j];
            t += b[i][j] * x[j];
        }
        y[i] = 1.5 * s + 1.2 * t;
    }
    return 0;
}
