kernel gray(n: size, rgb: [u8; n, 3], y: out [u8; n]) {
    y[..] = ((77 * rgb[.., 0] as i32 + 150 * rgb[.., 1] as i32 + 29 * rgb[.., 2] as i32 + 128) >> 8) as u8;
}
