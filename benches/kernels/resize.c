#include <stdint.h>

int resize(int64_t h, int64_t w, int64_t m, int64_t n, const float (*restrict x)[w + 1], float (*restrict y)[n])
{
    const float down = (float)h / m, across = (float)w / n;
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
            const float u = i * down, v = j * across;
            const int p = u, q = v;
            const float s = u - p, t = v - q;
            const float top = x[p][q] + t * (x[p][q + 1] - x[p][q]);
            const float bottom = x[p + 1][q] + t * (x[p + 1][q + 1] - x[p + 1][q]);
            y[i][j] = top + s * (bottom - top);
        }
    return 0;
}
