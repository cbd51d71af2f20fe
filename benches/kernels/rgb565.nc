// group: permute
// sizes: n=2000; n=100003
// fill: x=0..65536
// tolerance: 0

/// Unpacks 16-bit pixels into a byte for each of red, green and blue.
kernel rgb565(n: size, x: [u16; n], rgb: out [u8; n, 3]) {
    for i in 0..n {
        let (r, g, b) = (x[i] >> 11, (x[i] >> 5) & 63, x[i] & 31);
        rgb[i] = [(r << 3) | (r >> 2), (g << 2) | (g >> 4), (b << 3) | (b >> 2)] as u8;
    }
}
