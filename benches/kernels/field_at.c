#include <stdint.h>

enum { CELLS = 64 };

int field_at(int64_t n, const double *restrict x, const double *restrict y,
             const double (*restrict field)[CELLS + 1][2], double (*restrict v)[2])
{
    for (int64_t p = 0; p < n; p++) {
        int32_t i = x[p], j = y[p];
        double s = x[p] - i, t = y[p] - j;
        for (int c = 0; c < 2; c++)
            v[p][c] += (1 - s) * ((1 - t) * field[i][j][c] + t * field[i][j + 1][c])
                       + s * ((1 - t) * field[i + 1][j][c] + t * field[i + 1][j + 1][c]);
    }
    return 0;
}
