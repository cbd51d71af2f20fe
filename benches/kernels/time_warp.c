#include <math.h>
#include <stdint.h>

int time_warp(int64_t m, int64_t n, const float *restrict a, const float *restrict b, float (*restrict cost)[n + 1])
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++)
            cost[i + 1][j + 1] = fabsf(a[i] - b[j]) + fminf(fminf(cost[i][j], cost[i][j + 1]), cost[i + 1][j]);
    return 0;
}
