// group: permute
// sizes: m=15; m=501
// tolerance: 5e-6

fn root(k: i64, n: i64) -> c32 {
    let turns = -2.0 * (k as f64) / (n as f64);
    complex(cospi(turns) as f32, sinpi(turns) as f32)
}

const ROOTS = [for k in 0..32 { root(k, 64) }];

// The textbook's three loops, after a shuffle into bit-reversed order.
fn fft(x: [c32; 64]) -> [c32; 64] {
    let mut v: [c32; 64] = 0;
    for k in 0..64 {
        let mut reversed = 0;
        for bit in 0..6 { reversed |= (k >> bit & 1) << (5 - bit); }
        v[reversed] = x[k];
    }
    for stage in 0..6 {
        let half = 1 << stage;
        for start in 0..64 step 2 * half, k in 0..half {
            let t = ROOTS[k * 32 / half] * v[start + half + k];
            v[start + half + k] = v[start + k] - t;
            v[start + k] += t;
        }
    }
    v
}

/// The forward Fourier transform of each of m rows of 64 points.
kernel fft_in_place(m: size, x: [c32; m, 64], y: out [c32; m, 64]) {
    for i in 0..m { y[i] = fft(x[i]); }
}
