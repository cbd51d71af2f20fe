#include <stdint.h>

int upsample(int64_t planes, int64_t m, int64_t n, const float (*restrict x)[m][n], float (*restrict y)[2 * m][2 * n])
{
    for (int64_t p = 0; p < planes; p++)
        for (int64_t i = 0; i < 2 * m; i++)
            for (int64_t j = 0; j < 2 * n; j++) y[p][i][j] = x[p][i / 2][j / 2];
    return 0;
}
