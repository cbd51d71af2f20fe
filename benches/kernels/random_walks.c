#include <stdint.h>

int random_walks(int64_t n, int64_t steps, const uint32_t *restrict seed, float *restrict price)
{
    for (int64_t p = 0; p < n; p++) {
        uint32_t state = seed[p] | 1;
        float s = 1;
        for (int64_t t = 0; t < steps; t++) {
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
            s *= 0.99f + 0.02f * ((state >> 8) / 16777216.0f);
        }
        price[p] = s;
    }
    return 0;
}
