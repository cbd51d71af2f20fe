#include <stdint.h>

int seidel(int64_t n, double (*restrict a)[n])
{
    for (int64_t i = 1; i < n - 1; i++)
        for (int64_t j = 1; j < n - 1; j++)
            a[i][j] = (a[i - 1][j - 1] + a[i - 1][j] + a[i - 1][j + 1] + a[i][j - 1] + a[i][j] + a[i][j + 1]
                       + a[i + 1][j - 1] + a[i + 1][j] + a[i + 1][j + 1]) / 9;
    return 0;
}
