#include <math.h>
#include <stdint.h>

static inline uint32_t spread(float x)
{
    uint32_t v = fminf(fmaxf(x * 1024, 0), 1023);
    v = (v | v << 16) & 0x030000ff;
    v = (v | v << 8) & 0x0300f00f;
    v = (v | v << 4) & 0x030c30c3;
    return (v | v << 2) & 0x09249249;
}

int morton(int64_t n, const float (*restrict at)[3], uint32_t *restrict code)
{
    for (int64_t p = 0; p < n; p++) code[p] = spread(at[p][0]) << 2 | spread(at[p][1]) << 1 | spread(at[p][2]);
    return 0;
}
