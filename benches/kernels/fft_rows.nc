// group: permute
// sizes: m=15; m=501
// tolerance: 5e-6

fn root(k: i64, n: i64) -> c32 {
    let turns = -2.0 * (k as f64) / (n as f64);
    complex(cospi(turns) as f32, sinpi(turns) as f32)
}

fn small<N>(v: [c32; N]) -> [c32; N] {
    if N == 1 { v } else {
        let (even, odd) = (small(v[0..N step 2]), small(v[1..N step 2]) * [for k in 0..N / 2 { root(k, N) }]);
        concat(even + odd, even - odd)
    }
}

// Four steps: columns, twiddles, rows, and a transpose.
fn fft(v: [c32; 64]) -> [c32; 64] {
    let columns = [for j in 0..8 { small(v[j..64 step 8]) * [for k in 0..8 { root(j * k, 64) }] }];
    let rows = [for k in 0..8 { small(columns[.., k]) }];
    [for k in 0..64 { rows[k % 8, k / 8] }]
}

/// The forward Fourier transform of each of m rows of 64 points.
kernel fft_rows(m: size, x: [c32; m, 64], y: out [c32; m, 64]) {
    for i in 0..m { y[i] = fft(x[i]); }
}
