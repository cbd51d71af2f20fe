#include <stdint.h>

int pixel_layer(int64_t inputs, int64_t outputs, int64_t m, int64_t n, int64_t r, const float *restrict x,
                const float *restrict w, float *restrict y)
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            float *pixel = y + (i * n + j) * outputs;
            for (int64_t o = 0; o < outputs; o++) pixel[o] = 0;
            for (int64_t u = 0; u < r; u++)
                for (int64_t v = 0; v < r; v++)
                    for (int64_t c = 0; c < inputs; c++)
                        for (int64_t o = 0; o < outputs; o++)
                            pixel[o] += x[((i + u) * (n + r) + j + v) * inputs + c] *
                                        w[((u * r + v) * inputs + c) * outputs + o];
        }
    return 0;
}
