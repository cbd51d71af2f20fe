#include <stdint.h>

int red_black(int64_t m, int64_t n, const double (*restrict f)[n + 2], double (*restrict u)[n + 2])
{
    for (int c = 0; c < 2; c++)
        for (int64_t i = 1; i <= m; i++)
            for (int64_t j = 1 + (i + c) % 2; j <= n; j += 2)
                u[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - f[i][j]);
    return 0;
}
