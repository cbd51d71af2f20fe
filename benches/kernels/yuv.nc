// group: mixed
// sizes: n=4001
// tolerance: 0

/// Converts RGBA pixels to planes of luma and blue chroma, with weights of 14 bits.
kernel yuv(n: size, x: [u8; n, 4], y: out [u8; n], u: out [u8; n]) {
    for i in 0..n {
        let p = x[i, ..3] as i32;
        y[i] = ((sum(p * [4899, 9617, 1868]) + 8192) >> 14) as u8;
        u[i] = clamp(((sum(p * [-2765, -5427, 8192]) + 8192) >> 14) + 128, 0, 255) as u8;
    }
}
