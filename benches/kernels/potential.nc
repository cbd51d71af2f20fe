// group: batch6
// sizes: m=10 n=20 atoms=30; m=64 n=64 atoms=1000
// fill: atom=0.1..6
// tolerance: 0.0001

/// The electrostatic potential on a slice of a grid, from atoms given as x, y, z and charge.
kernel potential(m: size, n: size, atoms: size, atom: [f32; atoms, 4], y: out [f32; m, n]) {
    for i in 0..m, j in 0..n {
        let mut s = 0.0;
        for a in 0..atoms {
            let (dx, dy, dz) = (0.1 * j as f32 - atom[a, 0], 0.1 * i as f32 - atom[a, 1], atom[a, 2]);
            s += atom[a, 3] / sqrt(dx * dx + dy * dy + dz * dz);
        }
        y[i, j] = s;
    }
}
