#include <stdint.h>

int dot_bytes(int64_t n, const int8_t *restrict a, const int8_t *restrict b, int32_t *restrict result)
{
    uint32_t s = 0;
    for (int64_t i = 0; i < n; i++)
        s += a[i] * b[i];
    *result = s;
    return 0;
}
