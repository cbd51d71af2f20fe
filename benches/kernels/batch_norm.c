#include <math.h>
#include <stdint.h>

int batch_norm(int64_t m, int64_t n, const float (*restrict x)[n], const float *restrict gain,
               const float *restrict shift, float (*restrict y)[n])
{
    float mean[n], scale[n];
    for (int64_t j = 0; j < n; j++) mean[j] = scale[j] = 0;
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) mean[j] += x[i][j];
    for (int64_t j = 0; j < n; j++) mean[j] /= m;
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) scale[j] += (x[i][j] - mean[j]) * (x[i][j] - mean[j]);
    for (int64_t j = 0; j < n; j++) scale[j] = gain[j] / sqrtf(scale[j] / m + 1e-5f);
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) y[i][j] = (x[i][j] - mean[j]) * scale[j] + shift[j];
    return 0;
}
