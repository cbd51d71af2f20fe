#include <stdint.h>

int layer(int64_t inputs, int64_t outputs, int64_t m, int64_t n, const float *restrict x, const float *restrict w,
          const float *restrict bias, float *restrict y)
{
    for (int64_t o = 0; o < outputs; o++)
        for (int64_t i = 0; i < m; i++) {
            float *row = y + (o * m + i) * n;
            for (int64_t j = 0; j < n; j++) row[j] = bias[o];
            for (int64_t c = 0; c < inputs; c++)
                for (int64_t j = 0; j < n; j++)
                    for (int u = 0; u < 3; u++)
                        for (int v = 0; v < 3; v++)
                            row[j] += w[(o * inputs + c) * 9 + u * 3 + v] * x[(c * (m + 2) + i + u) * (n + 2) + j + v];
            for (int64_t j = 0; j < n; j++) row[j] = row[j] > 0 ? row[j] : 0;
        }
    return 0;
}
