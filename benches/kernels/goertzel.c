#include <stdint.h>

int goertzel(int64_t n, int64_t tones, const float *restrict x, const float *restrict twice_cosine,
             float *restrict power)
{
    for (int64_t k = 0; k < tones; k++) {
        float last = 0, before = 0;
        for (int64_t i = 0; i < n; i++) {
            float next = x[i] + twice_cosine[k] * last - before;
            before = last;
            last = next;
        }
        power[k] = last * last + before * before - twice_cosine[k] * last * before;
    }
    return 0;
}
