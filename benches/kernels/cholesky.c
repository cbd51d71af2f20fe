#include <math.h>
#include <stdint.h>

int cholesky(int64_t n, const double *restrict a, double *restrict l)
{
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < i; j++) {
            double s = a[i * n + j];
            for (int64_t p = 0; p < j; p++) s -= l[i * n + p] * l[j * n + p];
            l[i * n + j] = s / l[j * n + j];
        }
        double s = 1 + a[i * n + i];
        for (int64_t p = 0; p < i; p++) s -= l[i * n + p] * l[i * n + p];
        l[i * n + i] = sqrt(s);
    }
    return 0;
}
