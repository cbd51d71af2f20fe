#include <stdint.h>
#include <stdlib.h>

int block_match(int64_t m, int64_t n, const uint8_t (*restrict block)[16], const uint8_t (*restrict window)[n + 15],
                int32_t (*restrict cost)[n])
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            int32_t s = 0;
            for (int p = 0; p < 16; p++)
                for (int q = 0; q < 16; q++) s += abs(block[p][q] - window[i + p][j + q]);
            cost[i][j] = s;
        }
    return 0;
}
