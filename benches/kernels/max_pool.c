#include <math.h>
#include <stdint.h>

int max_pool(int64_t planes, int64_t m, int64_t n, const float (*restrict x)[2 * m + 1][2 * n + 1],
             float (*restrict y)[m][n])
{
    for (int64_t p = 0; p < planes; p++)
        for (int64_t i = 0; i < m; i++)
            for (int64_t j = 0; j < n; j++) {
                float best = x[p][2 * i][2 * j];
                for (int u = 0; u < 3; u++)
                    for (int v = 0; v < 3; v++) best = fmaxf(best, x[p][2 * i + u][2 * j + v]);
                y[p][i][j] = best;
            }
    return 0;
}
