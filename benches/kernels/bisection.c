#include <stdint.h>

int bisection(int64_t m, int64_t n, const float *restrict table, const float *restrict x, int32_t *restrict y)
{
    for (int64_t i = 0; i < m; i++) {
        int64_t low = 0, high = n;
        while (low < high) {
            int64_t middle = (low + high) / 2;
            if (table[middle] < x[i]) low = middle + 1;
            else high = middle;
        }
        y[i] = low;
    }
    return 0;
}
