#include <stdint.h>

static inline uint8_t scale(uint8_t a, uint8_t b)
{
    const uint16_t t = a * b + 128;
    return (uint16_t)(t + (t >> 8)) >> 8;
}

int premultiply(int64_t n, const uint8_t (*restrict x)[4], uint8_t (*restrict y)[4])
{
    for (int64_t i = 0; i < n; i++) {
        for (int c = 0; c < 3; c++)
            y[i][c] = scale(x[i][c], x[i][3]);
        y[i][3] = x[i][3];
    }
    return 0;
}
