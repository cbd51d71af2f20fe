#include <math.h>
#include <stdint.h>

int quantise_rows(int64_t m, int64_t n, const float (*restrict x)[n], int8_t (*restrict y)[n], float *restrict scale)
{
    for (int64_t i = 0; i < m; i++) {
        float most = 0;
        for (int64_t j = 0; j < n; j++) most = fmaxf(most, fabsf(x[i][j]));
        scale[i] = most / 127;
        for (int64_t j = 0; j < n; j++) y[i][j] = rintf(x[i][j] / scale[i]);
    }
    return 0;
}
