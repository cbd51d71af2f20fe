#include <math.h>
#include <stdint.h>

int lennard_jones(int64_t n, const double (*restrict at)[3], double (*restrict force)[3])
{
    for (int64_t i = 0; i < n; i++) {
        double fx = 0, fy = 0, fz = 0;
        for (int64_t j = 0; j < n; j++) {
            double dx = at[i][0] - at[j][0], dy = at[i][1] - at[j][1], dz = at[i][2] - at[j][2];
            dx -= 10 * rint(dx * 0.1), dy -= 10 * rint(dy * 0.1), dz -= 10 * rint(dz * 0.1);
            const double r2 = dx * dx + dy * dy + dz * dz;
            if (j != i && r2 < 6.25) {
                const double s2 = 1 / r2, s6 = s2 * s2 * s2, f = 48 * s2 * s6 * (s6 - 0.5);
                fx += f * dx, fy += f * dy, fz += f * dz;
            }
        }
        force[i][0] = fx, force[i][1] = fy, force[i][2] = fz;
    }
    return 0;
}
