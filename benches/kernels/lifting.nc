// group: permute
// sizes: n=2000; n=100003
// fill: x=-4000..4000
// tolerance: 0

/// One step of the integer CDF 5/3 wavelet transform, on a signal with a border of two samples and one.
kernel lifting(n: size, x: [i32; 2 * n + 3], smooth: out [i32; n], detail: out [i32; n]) {
    for i in 0..n {
        let v = x[2 * i..2 * i + 5];
        let before = v[1] - ((v[0] + v[2]) >> 1);
        let after = v[3] - ((v[2] + v[4]) >> 1);
        smooth[i] = v[2] + ((before + after + 2) >> 2);
        detail[i] = after;
    }
}
