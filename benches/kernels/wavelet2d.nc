// group: permute
// sizes: m=23 n=35; m=250 n=351
// tolerance: 2e-6

const LOW: [f32; 4] = [0.48296291, 0.83651630, 0.22414387, -0.12940952];
const HIGH: [f32; 4] = [-0.12940952, -0.22414387, 0.83651630, -0.48296291];

fn filter(taps: [f32; 4], v: [f32; 4]) -> f32 { taps[0] * v[0] + taps[1] * v[1] + taps[2] * v[2] + taps[3] * v[3] }

// Filters each row of x into a column of y, its coarse half above its details.
fn rows_to_columns(rows: size, half: size, x: [f32; rows, 2 * half + 2], y: out [f32; 2 * half, rows]) {
    for i in 0..rows, j in 0..half {
        y[j, i] = filter(LOW, x[i, 2 * j..2 * j + 4]);
        y[half + j, i] = filter(HIGH, x[i, 2 * j..2 * j + 4]);
    }
}

/// One step of the four-tap Daubechies wavelet, along the rows and then the columns of a padded image.
kernel wavelet2d(m: size, n: size, x: [f32; 2 * m + 2, 2 * n + 2], turned: out [f32; 2 * n, 2 * m + 2],
                 y: out [f32; 2 * m, 2 * n]) {
    rows_to_columns(2 * m + 2, n, x, turned);
    rows_to_columns(2 * n, m, turned, y);
}
