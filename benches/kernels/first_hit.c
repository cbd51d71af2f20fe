#include <math.h>
#include <stdint.h>

static inline double dot(const double *a, const double *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

int first_hit(int64_t n, int64_t m, const double (*restrict direction)[3], const double (*restrict centre)[3],
              const double *restrict radius, double *restrict y)
{
    for (int64_t i = 0; i < n; i++) {
        const double *d = direction[i];
        double nearest = 100;
        for (int64_t s = 0; s < m; s++) {
            double b = dot(d, centre[s]);
            double square = b * b - dot(d, d) * (dot(centre[s], centre[s]) - radius[s] * radius[s]);
            if (square > 0) {
                double t = (b - sqrt(square)) / dot(d, d);
                if (t > 0 && t < nearest) nearest = t;
            }
        }
        y[i] = nearest;
    }
    return 0;
}
