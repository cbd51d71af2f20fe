// group: batch1
// sizes: m=40 n=100; m=480 n=640
// fill: x=0..256
// tolerance: 0

fn middle(a: u8, b: u8, c: u8) -> u8 { max(min(a, b), min(max(a, b), c)) }

/// A 3 by 3 median filter.
kernel median(m: size, n: size, x: [u8; m + 2, n + 2], y: out [u8; m, n]) {
    for i in 0..m, j in 0..n {
        let low = [for v in 0..3 { minimum(x[i..i + 3, j + v]) }];
        let mid = [for v in 0..3 { middle(x[i, j + v], x[i + 1, j + v], x[i + 2, j + v]) }];
        let high = [for v in 0..3 { maximum(x[i..i + 3, j + v]) }];
        y[i, j] = middle(maximum(low), middle(mid[0], mid[1], mid[2]), minimum(high));
    }
}
