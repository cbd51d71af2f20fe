#include <math.h>
#include <stdint.h>

int demodulate(int64_t n, const float (*restrict z)[2], float *restrict y)
{
    for (int64_t i = 0; i < n; i++)
        y[i] = atan2f(z[i + 1][1] * z[i][0] - z[i + 1][0] * z[i][1], z[i + 1][0] * z[i][0] + z[i + 1][1] * z[i][1]);
    return 0;
}
