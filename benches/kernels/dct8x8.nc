// group: permute
// sizes: m=29; m=1001
// tolerance: 5e-6

// The unscaled DCT-II of 8 points, by sums and differences of mirrored pairs.
fn dct(v: [f32; 8]) -> [f32; 8] {
    let c = [for k in 0..8 { cospi(k as f32 / 16.0) }];
    let (s, d) = (v[..4] + reverse(v[4..]), v[..4] - reverse(v[4..]));
    let (p, q, r, t) = (s[0] + s[3], s[1] + s[2], s[0] - s[3], s[1] - s[2]);
    [
        p + q,
        c[1] * d[0] + c[3] * d[1] + c[5] * d[2] + c[7] * d[3],
        c[2] * r + c[6] * t,
        c[3] * d[0] - c[7] * d[1] - c[1] * d[2] - c[5] * d[3],
        c[4] * (p - q),
        c[5] * d[0] - c[1] * d[1] + c[7] * d[2] + c[3] * d[3],
        c[6] * r - c[2] * t,
        c[7] * d[0] - c[5] * d[1] + c[3] * d[2] - c[1] * d[3],
    ]
}

fn columns_as_rows(a: [f32; 8, 8]) -> [f32; 8, 8] { [for j in 0..8 { dct(a[.., j]) }] }

/// The two-dimensional DCT of each of m blocks.
kernel dct8x8(m: size, x: [f32; m, 8, 8], y: out [f32; m, 8, 8]) {
    for i in 0..m { y[i] = columns_as_rows(columns_as_rows(x[i])); }
}
