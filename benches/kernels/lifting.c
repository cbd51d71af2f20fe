#include <stdint.h>

int lifting(int64_t n, const int32_t *restrict x, int32_t *restrict smooth, int32_t *restrict detail)
{
    for (int64_t i = 0; i < n; i++) {
        const int32_t *v = x + 2 * i;
        const int32_t before = v[1] - ((v[0] + v[2]) >> 1), after = v[3] - ((v[2] + v[4]) >> 1);
        smooth[i] = v[2] + ((before + after + 2) >> 2);
        detail[i] = after;
    }
    return 0;
}
