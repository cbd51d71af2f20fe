#include <stdint.h>

typedef struct { float w, x, y, z; } Quaternion;

int quaternions(int64_t n, const Quaternion *restrict p, const Quaternion *restrict q, Quaternion *restrict c)
{
    for (int64_t i = 0; i < n; i++) {
        const Quaternion a = p[i], b = q[i];
        c[i].w = a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z;
        c[i].x = a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y;
        c[i].y = a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x;
        c[i].z = a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w;
    }
    return 0;
}
