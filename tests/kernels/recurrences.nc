// Linear recurrences. The sweeps under `fast` draw data for which every order is exact.
// types: f32 f64 u32 i64
type T = f32;

// run: n=20 x=1*20 -> y=1,3,7,15,31,63,127,255,511,1023,2047,4095,8191,16383,32767,65535,131071,262143,524287,1048575
// sweep consistent:
// sweep fast: none
kernel doubling(n: size, x: [T; n], y: out [T; n]) {
    let mut s: T = 0;
    for i in 0..n {
        s = s * 2 + x[i];
        y[i] = s;
    }
}

// run: n=70 keep=1*30,0,1*39 x=1*70 y=5,0*70 -> y=5..36,1..41
// sweep consistent:
// sweep fast: keep=0,1 x=1,2,3 y=1,2
kernel varying(n: size, keep: [T; n], x: [T; n], y: mut [T; n + 1]) {
    for i in 0..n { y[i + 1] = keep[i] * y[i] + x[i]; }
}

// run: n=41 x=3*41 -> 3
// run: n=40 x=3*40 -> 0
// sweep consistent:
// sweep fast: x=1,2,3
kernel alternating(n: size, x: [T; n]) -> T {
    let mut s: T = 0;
    for i in 0..n { s = x[i] - s; }
    s
}

// run: n=70 a=2 b=1 x=1,0*69 -> y=1..71 69
// sweep consistent:
// sweep fast: a=1,2 b=1 x=0,1
kernel two_poles(n: size, a: T, b: T, x: [T; n], y: out [T; n]) -> T {
    let (mut last, mut before): (T, T) = (0, 0);
    for i in 0..n {
        y[i] = a * last - b * before + x[i];
        before = last;
        last = y[i];
    }
    before
}

// run: n=4 a=2 x=1,0*3 -> y=1,3,5,7
// sweep consistent:
// sweep fast: a=1,2 x=0,1
kernel transposed(n: size, a: T, x: [T; n], y: out [T; n]) {
    let (mut first, mut second): (T, T) = (0, 0);
    for i in 0..n {
        let v = x[i] + first;
        y[i] = v;
        first = x[i] + a * v + second;
        second = 0 - v;
    }
}

// run: n=40 a=1 x=1,0*39 -> y=1..41 40
// sweep consistent:
// sweep fast: a=0,1 x=0,1
kernel cascade(n: size, a: T, x: [T; n], y: out [T; n]) -> T {
    let (mut first, mut second, mut total): (T, T, T) = (0, 0, 0);
    for i in 0..n {
        first = a * first + x[i];
        second = a * second + first;
        y[i] = second;
        total += first;
    }
    total
}

// run: n=3 x=97,98,99 -> 96354
kernel hash(n: size, x: [u8; n]) -> u32 {
    let mut h: u32 = 0;
    for i in 0..n { h = (h << 5) - h + x[i] as u32; }
    h
}
