#include <math.h>
#include <stdint.h>

int cross_entropy(int64_t m, int64_t n, const float (*restrict x)[n], const int32_t *restrict label, float *restrict loss)
{
    for (int64_t i = 0; i < m; i++) {
        float most = x[i][0], s = 0;
        for (int64_t j = 0; j < n; j++) most = fmaxf(most, x[i][j]);
        for (int64_t j = 0; j < n; j++) s += expf(x[i][j] - most);
        loss[i] = logf(s) + most - x[i][label[i]];
    }
    return 0;
}
