#include <stdint.h>

int bgra(int64_t n, const uint8_t (*restrict rgb)[3], uint8_t (*restrict y)[4])
{
    for (int64_t i = 0; i < n; i++) {
        for (int c = 0; c < 3; c++)
            y[i][c] = rgb[i][2 - c];
        y[i][3] = 255;
    }
    return 0;
}
