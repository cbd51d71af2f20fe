#include <math.h>
#include <stdint.h>

int pair_forces(int64_t n, const double *restrict x, const double *restrict y, const double *restrict mass,
                double *restrict fx, double *restrict fy)
{
    for (int64_t i = 0; i < n; i++) fx[i] = fy[i] = 0;
    for (int64_t i = 0; i < n; i++) {
        double sx = 0, sy = 0;
        for (int64_t j = i + 1; j < n; j++) {
            const double dx = x[j] - x[i], dy = y[j] - y[i], r2 = dx * dx + dy * dy + 0.01;
            const double pull = mass[i] * mass[j] / (r2 * sqrt(r2));
            sx += pull * dx, sy += pull * dy;
            fx[j] -= pull * dx, fy[j] -= pull * dy;
        }
        fx[i] += sx, fy[i] += sy;
    }
    return 0;
}
