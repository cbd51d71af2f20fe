#include <stdint.h>

int nearest_centre(int64_t n, int64_t k, int64_t d, const double (*restrict x)[d], const double (*restrict centres)[d],
                   int32_t *restrict label)
{
    for (int64_t i = 0; i < n; i++) {
        double least = 1e300;
        int32_t at = 0;
        for (int64_t c = 0; c < k; c++) {
            double s = 0;
            for (int64_t p = 0; p < d; p++) s += (x[i][p] - centres[c][p]) * (x[i][p] - centres[c][p]);
            if (s < least) least = s, at = c;
        }
        label[i] = at;
    }
    return 0;
}
