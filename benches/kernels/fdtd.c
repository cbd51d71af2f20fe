#include <stdint.h>

int fdtd(int64_t steps, int64_t m, int64_t n, const double *restrict source, double (*restrict ex)[n],
         double (*restrict ey)[n], double (*restrict hz)[n])
{
    for (int64_t t = 0; t < steps; t++) {
        for (int64_t j = 0; j < n; j++) ey[0][j] = source[t];
        for (int64_t i = 1; i < m; i++)
            for (int64_t j = 0; j < n; j++) ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
        for (int64_t i = 0; i < m; i++)
            for (int64_t j = 1; j < n; j++) ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j - 1]);
        for (int64_t i = 0; i < m - 1; i++)
            for (int64_t j = 0; j < n - 1; j++) hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
    }
    return 0;
}
