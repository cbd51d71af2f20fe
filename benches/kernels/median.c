#include <stdint.h>

static inline uint8_t min(uint8_t a, uint8_t b) { return a < b ? a : b; }
static inline uint8_t max(uint8_t a, uint8_t b) { return a > b ? a : b; }
static inline uint8_t middle(uint8_t a, uint8_t b, uint8_t c) { return max(min(a, b), min(max(a, b), c)); }

int median(int64_t m, int64_t n, const uint8_t (*restrict x)[n + 2], uint8_t (*restrict y)[n])
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            uint8_t low[3], mid[3], high[3];
            for (int v = 0; v < 3; v++) {
                const uint8_t a = x[i][j + v], b = x[i + 1][j + v], c = x[i + 2][j + v];
                low[v] = min(min(a, b), c), mid[v] = middle(a, b, c), high[v] = max(max(a, b), c);
            }
            y[i][j] = middle(max(max(low[0], low[1]), low[2]), middle(mid[0], mid[1], mid[2]),
                             min(min(high[0], high[1]), high[2]));
        }
    return 0;
}
