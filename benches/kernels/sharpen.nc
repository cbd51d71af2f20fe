// group: mixed
// sizes: m=50 n=300
// tolerance: 0

/// A 3 by 3 filter of bytes with weights given at run time, in 64ths.
kernel sharpen(m: size, n: size, x: [u8; m + 2, n + 2], w: [i8; 3, 3], y: out [u8; m, n]) {
    for i in 0..m, j in 0..n {
        let total = sum((x[i..i + 3, j..j + 3] as i32) * (w as i32));
        y[i, j] = clamp((total + 32) >> 6, 0, 255) as u8;
    }
}
