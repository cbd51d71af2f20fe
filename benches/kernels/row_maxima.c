#include <stdint.h>
#include <float.h>

int row_maxima(int64_t m, int64_t n, const float (*restrict x)[n], float *restrict y)
{
    for (int64_t i = 0; i < m; i++) {
        float most = -FLT_MAX;
        for (int64_t j = 0; j < n; j++) most = most > x[i][j] ? most : x[i][j];
        y[i] = most;
    }
    return 0;
}
