#include <math.h>
#include <stdint.h>

int depthwise(int64_t m, int64_t n, int64_t channels, const float (*restrict x)[n + 2][channels],
              const float (*restrict w)[3][channels], const float *restrict bias, float (*restrict y)[n][channels])
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++)
            for (int64_t c = 0; c < channels; c++) {
                float s = bias[c];
                for (int u = 0; u < 3; u++)
                    for (int v = 0; v < 3; v++) s += x[i + u][j + v][c] * w[u][v][c];
                y[i][j][c] = fminf(fmaxf(s, 0), 6);
            }
    return 0;
}
