// group: batch5
// sizes: n=4001; n=307200
// tolerance: 0

/// Makes an image black and white, at the level that best parts its histogram.
kernel otsu(n: size, x: [u8; n], y: out [u8; n]) {
    let mut counts: [u32; 256] = 0;
    for i in 0..n { counts[x[i]] += 1; }
    let total = sum([for v in 0..256 { (v as f64) * (counts[v] as f64) }]);
    let (mut below, mut moment, mut best, mut level) = (0.0, 0.0, 0.0, 0);
    for v in 0..255 {
        below += counts[v] as f64;
        moment += (v as f64) * (counts[v] as f64);
        let gap = total * below - moment * n as f64;
        let spread = gap * gap / (below * (n as f64 - below) + 1.0);
        if spread > best { (best, level) = (spread, v as u8); }
    }
    for i in 0..n { y[i] = if x[i] > level { 255 } else { 0 }; }
}
