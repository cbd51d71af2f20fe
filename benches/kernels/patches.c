#include <stdint.h>

int patches(int64_t planes, int64_t m, int64_t n, const float (*restrict x)[m][n], float (*restrict y)[3][3][m][n])
{
    for (int64_t p = 0; p < planes; p++)
        for (int u = 0; u < 3; u++)
            for (int v = 0; v < 3; v++)
                for (int64_t i = 0; i < m; i++)
                    for (int64_t j = 0; j < n; j++) {
                        int64_t row = i + u - 1, column = j + v - 1;
                        int is_inside = row >= 0 && row < m && column >= 0 && column < n;
                        y[p][u][v][i][j] = is_inside ? x[p][row][column] : 0;
                    }
    return 0;
}
