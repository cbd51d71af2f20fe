// group: batch6
// sizes: n=1000; n=100003
// fill: x=0..64 y=0..64
// tolerance: 1e-12

const CELLS = 64;

/// Speeds up each particle by the field at its place, between the four nearest points of a grid.
kernel field_at(n: size, x: [f64; n], y: [f64; n], field: [f64; CELLS + 1, CELLS + 1, 2], v: mut [f64; n, 2]) {
    for p in 0..n {
        let (i, j) = (x[p] as i32, y[p] as i32);
        let (s, t) = (x[p] - i as f64, y[p] - j as f64);
        v[p] += (1.0 - s) * ((1.0 - t) * field[i, j] + t * field[i, j + 1])
            + s * ((1.0 - t) * field[i + 1, j] + t * field[i + 1, j + 1]);
    }
}
