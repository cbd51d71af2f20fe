// Reductions over the fields of short records, which are computed where the fields lie.
// types: u8 i8 i16 u16 i32
type T = u8;

// run: n=1 a=1..9 b=2*8 -> y=72
kernel dots(n: size, a: [T; n, 8], b: [T; n, 8], y: out [i32; n]) {
    for i in 0..n {
        let mut s = 0;
        for q in 0..8 { s += a[i, q] as i32 * b[i, q] as i32; }
        y[i] = s;
    }
}

// run: n=2 a=1..9 w=1,0,2,0 bias=5 -> y=12,24
kernel weighted(n: size, a: [T; n, 4], w: [T; 4], bias: i32, y: out [i32; n]) {
    for i in 0..n {
        let mut s = bias;
        for q in 0..4 { s += a[i, q] as i32 * w[q] as i32; }
        y[i] = s;
    }
}

// run: n=1 a=0..16 b=3*16 -> y=84
kernel block_distances(n: size, a: [T; 2, 8 * n], b: [T; 2, 8 * n], y: out [i32; n]) {
    for j in 0..n {
        let mut s = 0;
        for p in 0..2, q in 0..8 { s += abs(a[p, 8 * j + q] as i32 - b[p, 8 * j + q] as i32); }
        y[j] = s;
    }
}

// run: n=2 a=1..9 -> y=4,6
kernel halved(n: size, a: [T; 2, 2 * n], y: out [T; n]) {
    for j in 0..n {
        let mut s = 2;
        for p in 0..2, q in 0..2 { s += a[p, 2 * j + q] as i32; }
        y[j] = (s >> 2) as T;
    }
}

// run: n=2 x=0..32 -> y=15,31
kernel peaks(n: size, x: [T; n, 16], y: out [T; n]) {
    for i in 0..n { y[i] = maximum(x[i]); }
}

// The last window has one element too many for a set, and the elements are of use elsewhere too.
// run: n=1 x=1..6 -> y=15 first=1
kernel overlapping(n: size, x: [T; 4 * n + 1], y: out [i64; n], first: out [T; n]) {
    for i in 0..n {
        let mut s: i64 = 0;
        for q in 0..5 { s += x[4 * i + q] as i64; }
        y[i] = s;
        first[i] = x[4 * i];
    }
}
