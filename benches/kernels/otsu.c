#include <stdint.h>

int otsu(int64_t n, const uint8_t *restrict x, uint8_t *restrict y)
{
    uint32_t counts[256] = {0};
    for (int64_t i = 0; i < n; i++) counts[x[i]]++;
    double total = 0, below = 0, moment = 0, best = 0;
    for (int v = 0; v < 256; v++) total += (double)v * counts[v];
    uint8_t level = 0;
    for (int v = 0; v < 255; v++) {
        below += counts[v];
        moment += (double)v * counts[v];
        double gap = total * below - moment * n, spread = gap * gap / (below * (n - below) + 1);
        if (spread > best) best = spread, level = v;
    }
    for (int64_t i = 0; i < n; i++) y[i] = x[i] > level ? 255 : 0;
    return 0;
}
