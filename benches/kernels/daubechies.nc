// group: permute
// sizes: n=1000; n=50003
// tolerance: 2e-6

const H = [0.48296291, 0.83651630, 0.22414387, -0.12940952];

/// One step of the Daubechies-4 wavelet transform: the smooth part of x and its detail, each half as long.
kernel daubechies(n: size, x: [f32; 2 * n + 2], smooth: out [f32; n], detail: out [f32; n]) {
    for i in 0..n {
        let v = x[2 * i..2 * i + 4];
        smooth[i] = H[0] * v[0] + H[1] * v[1] + H[2] * v[2] + H[3] * v[3];
        detail[i] = H[3] * v[0] - H[2] * v[1] + H[1] * v[2] - H[0] * v[3];
    }
}
