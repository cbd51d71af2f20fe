#include <stdint.h>

int integral_image(int64_t m, int64_t n, const uint8_t (*restrict x)[n], uint32_t (*restrict y)[n + 1])
{
    for (int64_t i = 0; i < m; i++) {
        uint32_t s = 0;
        for (int64_t j = 0; j < n; j++) {
            s += x[i][j];
            y[i + 1][j + 1] = y[i][j + 1] + s;
        }
    }
    return 0;
}
