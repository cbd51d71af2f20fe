#include <stdint.h>

int largest_entry(int64_t m, int64_t n, const float (*restrict a)[n], float *restrict value, int64_t *restrict at_row,
                  int64_t *restrict at_column)
{
    float best = -2;
    int64_t row = 0, column = 0;
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++)
            if (a[i][j] > best) best = a[i][j], row = i, column = j;
    *value = best, *at_row = row, *at_column = column;
    return 0;
}
