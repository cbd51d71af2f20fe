#include <stdint.h>

int stencil27(int64_t l, int64_t m, int64_t n, const float *restrict u, const float (*restrict w)[3][3],
              float *restrict v)
{
    for (int64_t i = 0; i < l; i++)
        for (int64_t j = 0; j < m; j++)
            for (int64_t k = 0; k < n; k++) {
                float s = 0;
                for (int a = 0; a < 3; a++)
                    for (int b = 0; b < 3; b++)
                        for (int c = 0; c < 3; c++)
                            s += w[a][b][c] * u[((i + a) * (m + 2) + j + b) * (n + 2) + k + c];
                v[(i * m + j) * n + k] = s;
            }
    return 0;
}
