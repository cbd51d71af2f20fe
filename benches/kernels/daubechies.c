#include <stdint.h>

static const float H[] = {0.48296291f, 0.83651630f, 0.22414387f, -0.12940952f};

int daubechies(int64_t n, const float *restrict x, float *restrict smooth, float *restrict detail)
{
    for (int64_t i = 0; i < n; i++) {
        const float *v = x + 2 * i;
        smooth[i] = H[0] * v[0] + H[1] * v[1] + H[2] * v[2] + H[3] * v[3];
        detail[i] = H[3] * v[0] - H[2] * v[1] + H[1] * v[2] - H[0] * v[3];
    }
    return 0;
}
