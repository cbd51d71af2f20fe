#include <stdint.h>

int tridiagonal(int64_t m, int64_t n, const double (*restrict a)[n], const double (*restrict b)[n],
                const double (*restrict c)[n], const double (*restrict d)[n], double (*restrict x)[n])
{
    for (int64_t s = 0; s < m; s++) {
        double w[n], upper = 0, last = 0;
        for (int64_t i = 0; i < n; i++) {
            const double r = 1 / (b[s][i] - a[s][i] * upper);
            w[i] = upper = c[s][i] * r;
            x[s][i] = last = (d[s][i] - a[s][i] * last) * r;
        }
        for (int64_t i = n - 2; i >= 0; i--) x[s][i] -= w[i] * x[s][i + 1];
    }
    return 0;
}
