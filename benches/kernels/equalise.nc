// group: batch2
// sizes: n=4001; n=307200
// fill: x=30..200
// tolerance: 0

/// Equalises the histogram of an image.
kernel equalise(n: size, x: [u8; n], y: out [u8; n]) {
    let mut counts: [u32; 256] = 0;
    for i in 0..n { counts[x[i]] += 1; }
    let mut levels: [u8; 256] = 0;
    let mut below: u32 = 0;
    for v in 0..256 {
        below += counts[v];
        levels[v] = (255.0 * (below as f64) / (n as f64) + 1e-9) as u8;
    }
    for i in 0..n { y[i] = levels[x[i]]; }
}
