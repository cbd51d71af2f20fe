#include <math.h>
#include <stdint.h>

int mixdown(int64_t tracks, int64_t n, const float (*restrict x)[n], const float (*restrict gain)[2],
            float (*restrict y)[2])
{
    for (int64_t i = 0; i < n; i++) y[i][0] = y[i][1] = 0;
    for (int64_t t = 0; t < tracks; t++)
        for (int64_t i = 0; i < n; i++) {
            y[i][0] += gain[t][0] * x[t][i];
            y[i][1] += gain[t][1] * x[t][i];
        }
    for (int64_t i = 0; i < n; i++)
        for (int c = 0; c < 2; c++) y[i][c] /= 1 + fabsf(y[i][c]);
    return 0;
}
