#include <stdint.h>

int equalise(int64_t n, const uint8_t *restrict x, uint8_t *restrict y)
{
    uint32_t counts[256] = {0}, below = 0;
    uint8_t levels[256];
    for (int64_t i = 0; i < n; i++) counts[x[i]]++;
    for (int v = 0; v < 256; v++) {
        below += counts[v];
        levels[v] = 255.0 * below / n + 1e-9;
    }
    for (int64_t i = 0; i < n; i++) y[i] = levels[x[i]];
    return 0;
}
