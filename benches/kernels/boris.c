#include <stdint.h>

static inline void cross(const float *a, const float *b, float *c)
{
    c[0] = a[1] * b[2] - a[2] * b[1], c[1] = a[2] * b[0] - a[0] * b[2], c[2] = a[0] * b[1] - a[1] * b[0];
}

int boris(int64_t n, float dt, const float (*restrict e)[3], const float (*restrict b)[3], float (*restrict x)[3],
          float (*restrict v)[3])
{
    for (int64_t i = 0; i < n; i++) {
        float t[3], before[3], half[3], turn[3];
        for (int c = 0; c < 3; c++) t[c] = 0.5f * dt * b[i][c], before[c] = v[i][c] + 0.5f * dt * e[i][c];
        cross(before, t, half);
        for (int c = 0; c < 3; c++) half[c] += before[c];
        cross(half, t, turn);
        const float scale = 2 / (1 + t[0] * t[0] + t[1] * t[1] + t[2] * t[2]);
        for (int c = 0; c < 3; c++) {
            v[i][c] = before[c] + turn[c] * scale + 0.5f * dt * e[i][c];
            x[i][c] += dt * v[i][c];
        }
    }
    return 0;
}
