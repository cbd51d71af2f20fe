// group: batch7
// sizes: m=30 n=100; m=500 n=700
// fill: x=0..2
// tolerance: 0

/// A step of Conway's game of life.
kernel life(m: size, n: size, x: [u8; m + 2, n + 2], y: out [u8; m, n]) {
    for i in 0..m, j in 0..n {
        let around = sum(x[i..i + 3, j..j + 3]) - x[i + 1, j + 1];
        y[i, j] = (around == 3 || around == 2 && x[i + 1, j + 1] == 1) as u8;
    }
}
