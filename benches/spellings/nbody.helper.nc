fn pull(d: [f32; 3], mass: f32, eps: f32) -> [f32; 3] {
    let r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + eps * eps;
    mass / (r2 * sqrt(r2)) * d
}

kernel nbody(n: size, eps: f32, pos: [f32; n, 3], mass: [f32; n], acc: out [f32; n, 3]) {
    acc[..] = 0.0;
    for i in 0..n, j in 0..n { acc[i] += pull(pos[j] - pos[i], mass[j], eps); }
}
