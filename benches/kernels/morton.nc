// group: batch4
// sizes: n=1000; n=100003
// fill: at=0..1
// tolerance: 0

fn spread(x: f32) -> u32 {
    let mut v = clamp(x * 1024.0, 0.0, 1023.0) as u32;
    v = (v | v << 16) & 0x030000ff;
    v = (v | v << 8) & 0x0300f00f;
    v = (v | v << 4) & 0x030c30c3;
    (v | v << 2) & 0x09249249
}

/// The place of each point of the unit cube on a Z-order curve.
kernel morton(n: size, at: [f32; n, 3], code: out [u32; n]) {
    for p in 0..n { code[p] = spread(at[p, 0]) << 2 | spread(at[p, 1]) << 1 | spread(at[p, 2]); }
}
