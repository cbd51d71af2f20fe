// group: batch1
// sizes: n=500; n=20011
// fill: dt=0.01..0.02
// tolerance: 1e-5

fn cross(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// Pushes charged particles through electric and magnetic fields, by Boris's rotation.
kernel boris(n: size, dt: f32, e: [f32; n, 3], b: [f32; n, 3], x: mut [f32; n, 3], v: mut [f32; n, 3]) {
    for i in 0..n {
        let t = 0.5 * dt * b[i];
        let before = v[i] + 0.5 * dt * e[i];
        let after = before + cross(before + cross(before, t), t) * (2.0 / (1.0 + sum(t * t)));
        v[i] = after + 0.5 * dt * e[i];
        x[i] += dt * v[i];
    }
}
