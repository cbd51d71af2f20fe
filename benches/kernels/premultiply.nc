// group: permute
// sizes: n=2000; n=100003
// fill: x=0..256
// tolerance: 0

/// a times b over 255, rounded.
fn scale(a: u8, b: u8) -> u8 {
    let t = (a as u16) * (b as u16) + 128;
    ((t + (t >> 8)) >> 8) as u8
}

/// Multiplies the colours of RGBA pixels by their alpha.
kernel premultiply(n: size, x: [u8; n, 4], y: out [u8; n, 4]) {
    for i in 0..n {
        for c in 0..3 { y[i, c] = scale(x[i, c], x[i, 3]); }
        y[i, 3] = x[i, 3];
    }
}
