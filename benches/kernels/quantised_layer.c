#include <stdint.h>

int quantised_layer(int64_t batch, int64_t outputs, int64_t inputs, const uint8_t (*restrict x)[inputs],
                    const int8_t (*restrict w)[inputs], const int32_t *restrict bias, uint8_t (*restrict y)[outputs])
{
    for (int64_t b = 0; b < batch; b++)
        for (int64_t o = 0; o < outputs; o++) {
            int32_t s = bias[o];
            for (int64_t k = 0; k < inputs; k++) s += x[b][k] * w[o][k];
            s = (s + 512) >> 10;
            y[b][o] = s < 0 ? 0 : s > 255 ? 255 : s;
        }
    return 0;
}
