#include <math.h>
#include <stdint.h>

int rotary(int64_t n, int64_t heads, int64_t pairs, const float *restrict rate,
           const float (*restrict x)[heads][2 * pairs], float (*restrict y)[heads][2 * pairs])
{
    for (int64_t t = 0; t < n; t++)
        for (int64_t h = 0; h < heads; h++)
            for (int64_t k = 0; k < pairs; k++) {
                float angle = t * rate[k], a = x[t][h][2 * k], b = x[t][h][2 * k + 1];
                y[t][h][2 * k] = a * cosf(angle) - b * sinf(angle);
                y[t][h][2 * k + 1] = a * sinf(angle) + b * cosf(angle);
            }
    return 0;
}
