// Loops whose first and last iterations differ from the rest.
// types: f32 u8
type T = f32;

// run: n=5 x=1..6 -> y=4,6,9,12,14
// run: n=1 x=7 -> y=21
kernel clamped(n: size, x: [T; n], y: out [T; n]) {
    for i in 0..n { y[i] = x[max(i - 1, 0)] + x[i] + x[min(i + 1, n - 1)]; }
}

// run: n=4 x=1..5 -> y=6,6,4,4
// sweep consistent:
// sweep fast: x=1,2,3
kernel mirrored(n: size, x: [T; n], y: out [T; n]) {
    for i in 0..n {
        let above = if i + 2 >= n { 2 * n - 4 - i } else { i + 2 };
        y[i] = x[abs(i - 2)] + x[above];
    }
}

// run: n=4 r=1 x=1..5 -> y=4,6,9,11
// sweep consistent: r=0,1,3,40
// sweep fast: r=0,1,3,40 x=1,2,3
kernel any_radius(n: size, r: size, x: [T; n], y: out [T; n]) {
    for i in 0..n {
        let mut s: T = 0;
        for k in 0..2 * r + 1 { s += x[clamp(i + k - r, 0, n - 1)]; }
        y[i] = s;
    }
}

// run: n=4 r=1 x=1..5 -> y=3,6,9,7
// sweep consistent: r=0,2,40
// sweep fast: r=0,2,40 x=1,2,3
kernel cut_window(n: size, r: size, x: [T; n], y: out [T; n]) {
    for i in 0..n {
        let mut s: T = 0;
        for k in max(i - r, 0)..min(i + r + 1, n) { s += x[k]; }
        y[i] = s;
    }
}

// run: n=4 taps=2 h=1,2 x=1..5 -> y=1,4,7,10
// run: n=200 taps=3 h=1*3 x=1*200 -> y=1,2,3*198
// sweep consistent: taps=1,5,40
// sweep fast: taps=1,5,40 x=1,2,3 h=1,2
kernel causal(n: size, taps: size, h: [T; taps], x: [T; n], y: out [T; n]) {
    for i in 0..n {
        let mut s: T = 0;
        for k in 0..taps {
            if k <= i { s += h[k] * x[i - k]; }
        }
        y[i] = s;
    }
}

// run: n=3 w=5 x=1..6 -> y=3,9,9
// run: n=100 w=150 x=1*150 -> y=2,3*74,1,0*24
// sweep consistent: w=1,77,300
// sweep fast: w=1,77,300 x=1,2,3
kernel padded_at_a_stride(n: size, w: size, x: [T; w], y: out [T; n]) {
    for i in 0..n {
        let mut s: T = 0;
        for k in 0..3 {
            let at = 2 * i + k - 1;
            if at >= 0 && at < w { s += x[at]; }
        }
        y[i] = s;
    }
}

// run: n=100 x=2*100 -> y=9,4*98,9 98
kernel fixed_ends(n: size, x: [T; n], y: out [T; n]) -> i64 {
    let mut inner = 0;
    for i in 0..n {
        if i == 0 || i == n - 1 {
            y[i] = 9;
        } else {
            y[i] = x[i - 1] + x[i + 1];
            inner += 1;
        }
    }
    inner
}

// run: n=2 b=1..5 -> a=8,7,6,9 2
// sweep consistent:
// sweep fast: b=1,2,3
kernel trailing(n: size, b: [T; n + 2], a: out [T; n + 2]) -> i64 {
    let (mut last, mut before) = (n + 1, n);
    for i in 0..n + 2 {
        a[i] = b[i] + b[last] + b[before];
        before = last;
        last = i;
    }
    before
}

// run: n=40 m=39 -> NC_ERR_BOUNDS
// sweep: m=0,30,300
kernel short_source(n: size, m: size, x: [T; m], y: out [T; n]) {
    for i in 0..n { y[i] = x[min(i + 1, n - 1)]; }
}
