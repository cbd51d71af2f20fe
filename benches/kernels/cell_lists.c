#include <stdint.h>

enum { SIDE = 16 };

int cell_lists(int64_t n, const float (*restrict at)[3], int32_t *restrict head, int32_t *restrict next)
{
    for (int c = 0; c < SIDE * SIDE * SIDE; c++) head[c] = -1;
    for (int64_t p = 0; p < n; p++) {
        int32_t x = at[p][0] * SIDE, y = at[p][1] * SIDE, z = at[p][2] * SIDE, cell = (x * SIDE + y) * SIDE + z;
        next[p] = head[cell];
        head[cell] = p;
    }
    return 0;
}
