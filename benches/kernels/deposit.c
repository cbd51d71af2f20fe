#include <stdint.h>

int deposit(int64_t n, const double *restrict x, const double *restrict y, const double *restrict charge,
            double (*restrict grid)[65])
{
    for (int64_t p = 0; p < n; p++) {
        const int64_t i = x[p], j = y[p];
        const double s = x[p] - i, t = y[p] - j;
        grid[i][j] += charge[p] * (1 - s) * (1 - t);
        grid[i][j + 1] += charge[p] * (1 - s) * t;
        grid[i + 1][j] += charge[p] * s * (1 - t);
        grid[i + 1][j + 1] += charge[p] * s * t;
    }
    return 0;
}
