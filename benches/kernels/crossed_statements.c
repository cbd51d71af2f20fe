#include <stdint.h>

int crossed_statements(int64_t n, const float *restrict c, const float *restrict d, const float *restrict e,
                       float *restrict a, float *restrict b)
{
    for (int64_t i = 1; i < n - 1; i++) {
        a[i] = b[i - 1] + c[i] * d[i];
        b[i] = b[i + 1] - e[i] * d[i];
    }
    return 0;
}
