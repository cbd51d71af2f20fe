#include <stdint.h>

int rgb565(int64_t n, const uint16_t *restrict x, uint8_t (*restrict rgb)[3])
{
    for (int64_t i = 0; i < n; i++) {
        const uint16_t r = x[i] >> 11, g = (x[i] >> 5) & 63, b = x[i] & 31;
        rgb[i][0] = (r << 3) | (r >> 2);
        rgb[i][1] = (g << 2) | (g >> 4);
        rgb[i][2] = (b << 3) | (b >> 2);
    }
    return 0;
}
