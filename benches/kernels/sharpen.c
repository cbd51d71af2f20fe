#include <stdint.h>

int sharpen(int64_t m, int64_t n, const uint8_t *restrict x, const int8_t *restrict w, uint8_t *restrict y)
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            int total = 32;
            for (int u = 0; u < 3; u++)
                for (int v = 0; v < 3; v++)
                    total += x[(i + u) * (n + 2) + j + v] * w[3 * u + v];
            total >>= 6;
            y[i * n + j] = total < 0 ? 0 : total > 255 ? 255 : total;
        }
    return 0;
}
