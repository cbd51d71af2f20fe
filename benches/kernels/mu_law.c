#include <stdint.h>

int mu_law(int64_t n, const int16_t *restrict x, uint8_t *restrict y)
{
    for (int64_t i = 0; i < n; i++) {
        int32_t sample = x[i], sign = sample < 0 ? 0x80 : 0, size = sample < 0 ? -sample : sample;
        int32_t biased = (size < 32635 ? size : 32635) + 0x84, segment = 24 - __builtin_clz(biased);
        y[i] = ~(sign | segment << 4 | (biased >> (segment + 3) & 15));
    }
    return 0;
}
