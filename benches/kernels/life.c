#include <stdint.h>

int life(int64_t m, int64_t n, const uint8_t (*restrict x)[n + 2], uint8_t (*restrict y)[n])
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            uint8_t around = -x[i + 1][j + 1];
            for (int p = 0; p < 3; p++)
                for (int q = 0; q < 3; q++) around += x[i + p][j + q];
            y[i][j] = (around == 3) | ((around == 2) & (x[i + 1][j + 1] == 1));
        }
    return 0;
}
