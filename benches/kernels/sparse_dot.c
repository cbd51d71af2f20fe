#include <stdint.h>

int sparse_dot(int64_t n, const float *restrict a, const float *restrict b, const int32_t *restrict at,
               float *restrict result)
{
    float s = 0;
    for (int64_t i = 0; i < n; i++) s += a[i] * b[at[i]];
    *result = s;
    return 0;
}
