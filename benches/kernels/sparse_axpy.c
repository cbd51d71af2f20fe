#include <stdint.h>

int sparse_axpy(int64_t n, float s, const float *restrict b, const int32_t *restrict at, float *restrict a)
{
    for (int64_t i = 0; i < n; i++) a[i] += b[at[i]] * s;
    return 0;
}
