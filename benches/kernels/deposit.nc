// group: batch2
// sizes: n=1000; n=100003
// fill: x=0..64 y=0..64
// tolerance: 1e-9

const CELLS = 64;

/// Shares each particle's charge among the four nearest points of a grid.
kernel deposit(n: size, x: [f64; n], y: [f64; n], charge: [f64; n], grid: mut [f64; CELLS + 1, CELLS + 1]) {
    for p in 0..n {
        let (i, j) = (x[p] as i64, y[p] as i64);
        let (s, t) = (x[p] - i as f64, y[p] - j as f64);
        grid[i, j] += charge[p] * (1.0 - s) * (1.0 - t);
        grid[i, j + 1] += charge[p] * (1.0 - s) * t;
        grid[i + 1, j] += charge[p] * s * (1.0 - t);
        grid[i + 1, j + 1] += charge[p] * s * t;
    }
}
