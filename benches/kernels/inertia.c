#include <stdint.h>

int inertia(int64_t n, const double *restrict mass, const double (*restrict at)[3], double (*restrict tensor)[3])
{
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) tensor[a][b] = 0;
    for (int64_t p = 0; p < n; p++) {
        double r2 = at[p][0] * at[p][0] + at[p][1] * at[p][1] + at[p][2] * at[p][2];
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 3; b++) tensor[a][b] += mass[p] * ((a == b ? r2 : 0) - at[p][a] * at[p][b]);
    }
    return 0;
}
