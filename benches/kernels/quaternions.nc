// group: permute
// sizes: n=501; n=10001
// tolerance: 2e-6

struct Quaternion { w: f32, x: f32, y: f32, z: f32 }

fn quaternion(v: [f32; 4]) -> Quaternion { Quaternion { w: v[0], x: v[1], y: v[2], z: v[3] } }

fn times(a: Quaternion, b: Quaternion) -> Quaternion {
    Quaternion {
        w: a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
        x: a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        y: a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        z: a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
    }
}

/// The products of n pairs of quaternions.
kernel quaternions(n: size, a: [f32; n, 4], b: [f32; n, 4], c: out [f32; n, 4]) {
    for i in 0..n {
        let q = times(quaternion(a[i]), quaternion(b[i]));
        c[i] = [q.w, q.x, q.y, q.z];
    }
}
