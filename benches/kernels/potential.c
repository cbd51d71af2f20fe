#include <math.h>
#include <stdint.h>

int potential(int64_t m, int64_t n, int64_t atoms, const float (*restrict atom)[4], float (*restrict y)[n])
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            float s = 0;
            for (int64_t a = 0; a < atoms; a++) {
                float dx = 0.1f * j - atom[a][0], dy = 0.1f * i - atom[a][1], dz = atom[a][2];
                s += atom[a][3] / sqrtf(dx * dx + dy * dy + dz * dz);
            }
            y[i][j] = s;
        }
    return 0;
}
