#include <math.h>
#include <stdint.h>

int gram_schmidt(int64_t m, int64_t n, const double (*restrict a)[n], double (*restrict q)[n], double (*restrict r)[n])
{
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) q[i][j] = a[i][j];
    for (int64_t k = 0; k < n; k++) {
        double norm = 0;
        for (int64_t i = 0; i < m; i++) norm += q[i][k] * q[i][k];
        r[k][k] = sqrt(norm);
        for (int64_t i = 0; i < m; i++) q[i][k] /= r[k][k];
        for (int64_t j = k + 1; j < n; j++) {
            r[k][j] = 0;
            for (int64_t i = 0; i < m; i++) r[k][j] += q[i][k] * q[i][j];
            for (int64_t i = 0; i < m; i++) q[i][j] -= q[i][k] * r[k][j];
        }
    }
    return 0;
}
