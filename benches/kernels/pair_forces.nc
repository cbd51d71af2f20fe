// group: batch3
// sizes: n=100; n=1500
// fill: mass=0.5..1.5
// tolerance: 1e-9

/// Gravity, with each pair of bodies taken once.
kernel pair_forces(n: size, x: [f64; n], y: [f64; n], mass: [f64; n], fx: out [f64; n], fy: out [f64; n]) {
    fx[..] = 0.0;
    fy[..] = 0.0;
    for i in 0..n, j in i + 1..n {
        let (dx, dy) = (x[j] - x[i], y[j] - y[i]);
        let r2 = dx * dx + dy * dy + 0.01;
        let pull = mass[i] * mass[j] / (r2 * sqrt(r2));
        fx[i] += pull * dx;
        fy[i] += pull * dy;
        fx[j] -= pull * dx;
        fy[j] -= pull * dy;
    }
}
