#include <stdint.h>

int positives(int64_t n, const float *restrict x, float *restrict y, int64_t *restrict result)
{
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++)
        if (x[i] > 0) y[count++] = x[i];
    *result = count;
    return 0;
}
