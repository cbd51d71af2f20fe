#include <math.h>
#include <stdint.h>

int layer_norm(int64_t m, int64_t n, const float *restrict x, const float *restrict gain,
               const float *restrict bias, float *restrict y)
{
    for (int64_t i = 0; i < m; i++, x += n, y += n) {
        float total = 0, squares = 0;
        for (int64_t j = 0; j < n; j++)
            total += x[j];
        const float mean = total / n;
        for (int64_t j = 0; j < n; j++)
            squares += (x[j] - mean) * (x[j] - mean);
        const float scale = 1 / sqrtf(squares / n + 1e-5f);
        for (int64_t j = 0; j < n; j++)
            y[j] = (x[j] - mean) * scale * gain[j] + bias[j];
    }
    return 0;
}
