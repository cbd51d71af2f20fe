#include <stdint.h>

int covariance(int64_t m, int64_t n, const double *restrict x, double *restrict mean, double *restrict c)
{
    for (int64_t j = 0; j < n; j++) mean[j] = 0;
    for (int64_t p = 0; p < m; p++)
        for (int64_t j = 0; j < n; j++) mean[j] += x[p * n + j];
    for (int64_t j = 0; j < n; j++) mean[j] /= m;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = i; j < n; j++) c[i * n + j] = 0;
        for (int64_t p = 0; p < m; p++)
            for (int64_t j = i; j < n; j++) c[i * n + j] += (x[p * n + i] - mean[i]) * (x[p * n + j] - mean[j]);
        for (int64_t j = i; j < n; j++) c[j * n + i] = c[i * n + j] /= m;
    }
    return 0;
}
