#include <stdint.h>

int contraction(int64_t m, int64_t n, int64_t k, const double *restrict x, const double *restrict y,
                double *restrict z)
{
    for (int64_t a = 0; a < m; a++)
        for (int64_t b = 0; b < m; b++) {
            double *row = z + (a * m + b) * n;
            for (int64_t c = 0; c < n; c++) row[c] = 0;
            for (int64_t p = 0; p < k; p++)
                for (int64_t q = 0; q < k; q++)
                    for (int64_t c = 0; c < n; c++)
                        row[c] += x[((a * k + p) * m + b) * k + q] * y[(q * k + p) * n + c];
        }
    return 0;
}
