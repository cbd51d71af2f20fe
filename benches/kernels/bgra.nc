// group: permute
// sizes: n=2000; n=100003
// fill: rgb=0..256
// tolerance: 0

/// Turns RGB pixels into opaque BGRA ones.
kernel bgra(n: size, rgb: [u8; n, 3], y: out [u8; n, 4]) {
    for i in 0..n { y[i] = [rgb[i, 2], rgb[i, 1], rgb[i, 0], 255]; }
}
