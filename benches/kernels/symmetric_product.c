#include <stdint.h>

int symmetric_product(int64_t n, const double (*restrict a)[n], const double *restrict x, double *restrict y)
{
    for (int64_t i = 0; i < n; i++) {
        double s = a[i][i] * x[i];
        for (int64_t j = 0; j < i; j++) {
            y[j] += a[i][j] * x[i];
            s += a[i][j] * x[j];
        }
        y[i] += s;
    }
    return 0;
}
