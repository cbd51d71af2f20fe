// group: batch7
// sizes: m=4 n=9; m=33 n=65
// tolerance: 0

/// The sum of absolute differences between a block and each place in a window.
kernel block_match(m: size, n: size, block: [u8; 16, 16], window: [u8; m + 15, n + 15], cost: out [i32; m, n]) {
    for i in 0..m, j in 0..n {
        let mut s = 0;
        for p in 0..16, q in 0..16 { s += abs(block[p, q] as i32 - window[i + p, j + q] as i32); }
        cost[i, j] = s;
    }
}
