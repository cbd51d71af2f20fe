#include <stdint.h>

int over(int64_t n, const uint8_t (*restrict top)[4], const uint8_t (*restrict bottom)[4], uint8_t (*restrict y)[4])
{
    for (int64_t i = 0; i < n; i++)
        for (int c = 0; c < 4; c++) {
            const uint16_t t = bottom[i][c] * (uint8_t)(255 - top[i][3]) + 128;
            y[i][c] = top[i][c] + ((uint16_t)(t + (t >> 8)) >> 8);
        }
    return 0;
}
