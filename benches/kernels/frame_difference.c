#include <stdint.h>
#include <stdlib.h>

int frame_difference(int64_t m, int64_t n, const uint8_t (*restrict a)[8 * n], const uint8_t (*restrict b)[8 * n],
                     int32_t (*restrict d)[n])
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            int32_t s = 0;
            for (int p = 0; p < 8; p++)
                for (int q = 0; q < 8; q++) s += abs(a[8 * i + p][8 * j + q] - b[8 * i + p][8 * j + q]);
            d[i][j] = s;
        }
    return 0;
}
