#include <stdint.h>

int bayer(int64_t m, int64_t n, const uint8_t (*restrict x)[2 * n], uint8_t (*restrict y)[n][3])
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            y[i][j][0] = x[2 * i][2 * j];
            y[i][j][1] = (x[2 * i][2 * j + 1] + x[2 * i + 1][2 * j] + 1) >> 1;
            y[i][j][2] = x[2 * i + 1][2 * j + 1];
        }
    return 0;
}
