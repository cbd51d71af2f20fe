// Overlapping reads of one array, which slide by shifts in the unrolled loop.
// types: i16 f32 f64
type T = f32;

// run: n=140 x=0..155 h=2,0*14,-1 -> y=-15..125
kernel filter(n: size, x: [T; n + 15], h: [T; 16], y: out [T; n]) {
    for i in 0..n { y[i] = sum(x[i..i + 16] * h); }
}

// run: n=200 x=1*204 -> y=-3*200
kernel in_order(n: size, x: [T; n + 4], y: out [T; n]) {
    for i in 0..n { y[i] = x[i] - 2 * x[i + 1] + max(x[i + 2], x[i + 3]) - 3 * x[i + 4]; }
}

// run: n=150 x=2*303 -> low=6*150 high=0*150
kernel even_and_odd(n: size, x: [T; 2 * n + 3], low: out [T; n], high: out [T; n]) {
    for i in 0..n {
        let v = x[2 * i..2 * i + 5];
        low[i] = v[0] + v[2] + v[4];
        high[i] = v[1] - v[3];
    }
}

// run: m=2 n=140 x=1*568 w=1*9 -> y=9*280
kernel stencil(m: size, n: size, x: [T; m + 2, n + 2], w: [T; 3, 3], y: out [T; m, n]) {
    for i in 0..m, j in 0..n { y[i, j] = sum(x[i..i + 3, j..j + 3] * w); }
}

// run: n=140 x=1*143 -> 560
kernel summed(n: size, x: [T; n + 3]) -> T {
    let mut total: T = 0;
    for i in 0..n { total += x[i] * x[i + 3] + x[i + 1] + 2 * x[i + 2]; }
    total
}
