#include <stdint.h>

int yuv(int64_t n, const uint8_t (*restrict x)[4], uint8_t *restrict y, uint8_t *restrict u)
{
    for (int64_t i = 0; i < n; i++) {
        const int r = x[i][0], g = x[i][1], b = x[i][2];
        const int chroma = ((-2765 * r - 5427 * g + 8192 * b + 8192) >> 14) + 128;
        y[i] = (4899 * r + 9617 * g + 1868 * b + 8192) >> 14;
        u[i] = chroma < 0 ? 0 : chroma > 255 ? 255 : chroma;
    }
    return 0;
}
