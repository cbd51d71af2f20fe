// group: batch4
// sizes: n=1001; n=100003
// tolerance: 0

/// Compresses 16-bit sound to the bytes of G.711.
kernel mu_law(n: size, x: [i16; n], y: out [u8; n]) {
    for i in 0..n {
        let sample = x[i] as i32;
        let sign = if sample < 0 { 0x80 } else { 0 };
        let biased = min(abs(sample), 32635) + 0x84;
        let segment = 24 - leading_zeros(biased);
        y[i] = !(sign | segment << 4 | biased >> (segment + 3) & 15) as u8;
    }
}
