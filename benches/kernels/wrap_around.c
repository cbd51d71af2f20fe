#include <stdint.h>

int wrap_around(int64_t n, const float *restrict b, float *restrict a)
{
    int64_t last = n + 1, before = n;
    for (int64_t i = 0; i < n + 2; i++) {
        a[i] = (b[i] + b[last] + b[before]) * 0.333f;
        before = last;
        last = i;
    }
    return 0;
}
