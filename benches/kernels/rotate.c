#include <math.h>
#include <stdint.h>

int rotate(int64_t m, int64_t n, const float (*restrict x)[n], float (*restrict y)[n])
{
    float down = m / 2, across = n / 2;
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            float u = i - down, v = j - across;
            int32_t p = floorf(0.875f * u - 0.484375f * v + down + 0.5f);
            int32_t q = floorf(0.484375f * u + 0.875f * v + across + 0.5f);
            y[i][j] = p >= 0 && p < m && q >= 0 && q < n ? x[p][q] : 0;
        }
    return 0;
}
