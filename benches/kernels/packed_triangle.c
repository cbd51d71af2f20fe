#include <stdint.h>

int packed_triangle(int64_t n, const float (*restrict b)[n], float *restrict packed)
{
    for (int64_t i = 0; i < n; i++) {
        int64_t k = (i + 1) * i / 2 + i;
        for (int64_t j = i; j < n; j++) {
            packed[k] += b[j][i];
            k += j + 1;
        }
    }
    return 0;
}
