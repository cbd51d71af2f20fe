// group: permute
// sizes: n=2000; n=100003
// fill: top=0..256 bottom=0..256
// tolerance: 0

/// Lays premultiplied RGBA pixels over others.
kernel over(n: size, top: [u8; n, 4], bottom: [u8; n, 4], y: out [u8; n, 4]) {
    for i in 0..n, c in 0..4 {
        let t = (bottom[i, c] as u16) * ((255 - top[i, 3]) as u16) + 128;
        y[i, c] = top[i, c] + ((t + (t >> 8)) >> 8) as u8;
    }
}
