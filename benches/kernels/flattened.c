#include <stdint.h>

int flattened(int64_t n, const float (*restrict a)[n], const float (*restrict b)[n], const float (*restrict c)[n],
              float *restrict flat)
{
    int64_t k = -1;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) {
            k++;
            flat[k] = a[i][j] + b[i][j] * c[i][j];
        }
    return 0;
}
