#include <stdint.h>

int bounding_box(int64_t n, const float (*restrict p)[3], float *restrict low, float *restrict high)
{
    for (int c = 0; c < 3; c++) {
        low[c] = 1e30f;
        high[c] = -1e30f;
    }
    for (int64_t i = 0; i < n; i++)
        for (int c = 0; c < 3; c++) {
            low[c] = low[c] < p[i][c] ? low[c] : p[i][c];
            high[c] = high[c] > p[i][c] ? high[c] : p[i][c];
        }
    return 0;
}
