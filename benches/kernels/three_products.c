#include <stdint.h>

static inline void product(int64_t n, const double (*restrict a)[n], const double (*restrict b)[n],
                           double (*restrict c)[n])
{
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) {
            c[i][j] = 0;
            for (int64_t k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
        }
}

int three_products(int64_t n, const double (*restrict a)[n], const double (*restrict b)[n],
                   const double (*restrict c)[n], const double (*restrict d)[n], double (*restrict e)[n],
                   double (*restrict f)[n], double (*restrict g)[n])
{
    product(n, a, b, e);
    product(n, c, d, f);
    product(n, e, f, g);
    return 0;
}
