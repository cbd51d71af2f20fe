#include <math.h>
#include <stdint.h>

int attention(int64_t n, int64_t d, const float (*restrict q)[d], const float (*restrict k)[d],
              const float (*restrict v)[d], float (*restrict y)[d])
{
    float weights[n];
    for (int64_t i = 0; i < n; i++) {
        float most = -1e30f, total = 0;
        for (int64_t j = 0; j < n; j++) {
            float s = 0;
            for (int64_t c = 0; c < d; c++) s += q[i][c] * k[j][c];
            weights[j] = s / sqrtf(d);
            most = fmaxf(most, weights[j]);
        }
        for (int64_t j = 0; j < n; j++) total += weights[j] = expf(weights[j] - most);
        for (int64_t c = 0; c < d; c++) y[i][c] = 0;
        for (int64_t j = 0; j < n; j++)
            for (int64_t c = 0; c < d; c++) y[i][c] += weights[j] * v[j][c];
        for (int64_t c = 0; c < d; c++) y[i][c] /= total;
    }
    return 0;
}
