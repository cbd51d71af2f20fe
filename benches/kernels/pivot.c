#include <math.h>
#include <stdint.h>

int pivot(int64_t n, const double *restrict x, int64_t *restrict result)
{
    int64_t at = 0;
    for (int64_t i = 1; i < n; i++)
        if (fabs(x[i]) > fabs(x[at]))
            at = i;
    *result = at;
    return 0;
}
