#include <stdint.h>

static inline void diffuse(int64_t n, const double (*restrict a)[n][n], double (*restrict b)[n][n])
{
    for (int64_t i = 1; i < n - 1; i++)
        for (int64_t j = 1; j < n - 1; j++)
            for (int64_t k = 1; k < n - 1; k++)
                b[i][j][k] = 0.125 * (a[i + 1][j][k] - 2 * a[i][j][k] + a[i - 1][j][k])
                             + 0.125 * (a[i][j + 1][k] - 2 * a[i][j][k] + a[i][j - 1][k])
                             + 0.125 * (a[i][j][k + 1] - 2 * a[i][j][k] + a[i][j][k - 1]) + a[i][j][k];
}

int heat3d(int64_t steps, int64_t n, double (*restrict a)[n][n], double (*restrict b)[n][n])
{
    for (int64_t t = 0; t < steps; t++) {
        diffuse(n, a, b);
        diffuse(n, b, a);
    }
    return 0;
}
