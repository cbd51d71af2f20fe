#include <stdint.h>

int bicg(int64_t m, int64_t n, const double (*restrict a)[m], const double *restrict p, const double *restrict r,
         double *restrict s, double *restrict q)
{
    for (int64_t j = 0; j < m; j++) s[j] = 0;
    for (int64_t i = 0; i < n; i++) {
        q[i] = 0;
        for (int64_t j = 0; j < m; j++) {
            s[j] += r[i] * a[i][j];
            q[i] += a[i][j] * p[j];
        }
    }
    return 0;
}
