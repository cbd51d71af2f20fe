// Loops that stop early, and loops of which only the best or the last iteration matters.
// types: f32 u8 i64
type T = f32;

// run: n=300 x=1*270,7,1,7,1*27 key=7 -> 270
// run: n=300 x=1*300 key=7 -> -1
// run: n=0 key=7 -> -1
// sweep: x=1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,7 key=7
kernel find(n: size, x: [T; n], key: T) -> i64 {
    for i in 0..n {
        if x[i] == key { return i; }
    }
    -1
}

// run: n=100 x=1*70,0,1*29 -> 70
// run: n=100 x=1*100 -> NC_ERR_BOUNDS
kernel length(n: size, x: [T; n]) -> i64 {
    let mut i = 0;
    while x[i] != 0 { i += 1; }
    i
}

// run: n=70 x=1*66,0,1*3 y=9*70 -> y=2*66,9*4 66
kernel doubled_up_to_zero(n: size, x: [T; n], y: mut [T; n]) -> i32 {
    let mut count: i32 = 0;
    for i in 0..n {
        if x[i] == 0 { break; }
        y[i] = 2 * x[i];
        count += 1;
    }
    count
}

// An index past the match is never used, and the status is that of the first iteration to fail.
// run: n=40 m=3 at=0*20,1,99*19 x=1,0,2 -> 20
// run: n=40 m=3 at=0*20,99,1,0*18 x=1,0,2 -> NC_ERR_BOUNDS
// run: n=40 m=3 at=0*20,2,99,0*18 x=1,0,2 -> NC_ERR_DIV_ZERO
// sweep: m=50 at=0..m
kernel find_through(n: size, m: size, at: [i32; n], x: [T; m]) -> i64 {
    for i in 0..n {
        if 100 / (at[i] - 2) == 200 { return -1; }
        if x[at[i]] == 0 { return i; }
    }
    n
}

// run: n=600 x=5*270,9,2,9,2,5*326 -> 270 273
// run: n=40 x=5*40 -> 0 39
// run f32: n=40 x=NaN,1..40 -> 0 0
// run f32: n=40 x=1,NaN*20,3,0,NaN*17 -> 21 22
kernel first_highest_and_last_lowest(n: size, x: [T; n]) -> (i64, i64) where n >= 1 {
    let (mut best, mut high, mut low) = (x[0], 0, 0);
    for i in 1..n {
        if x[i] > best { best = x[i]; high = i; }
        if x[i] <= x[low] { low = i; }
    }
    (high, low)
}

// run: n=40 x=9*20,3,4,4,1*17 w=0*20,1,2,3,1*17 -> 4 2 1
// run: n=40 x=9*40 w=0*40 -> 0 0 0
kernel best_allowed(n: size, x: [T; n], w: [i32; n]) -> (T, i32, bool) {
    let mut best: T = 0;
    let mut weight: i32 = 0;
    let mut found = false;
    for i in 0..n {
        if w[i] > 0 && x[i] > best { best = x[i]; weight = w[i]; found = true; }
    }
    (best, weight, found)
}

// run: n=40 x=1*20,8,1*19 -> 8 20
// run f32: n=40 x=1*10,2,NaN,8*28 -> NaN 10
kernel index_beside_max(n: size, x: [T; n]) -> (T, i64) {
    let mut best: T = 0;
    let mut at = -1;
    for i in 0..n {
        at = select(x[i] > best, i, at);
        best = max(best, x[i]);
    }
    (best, at)
}

// run: n=40 x=3*20,2,4*19 -> 2
kernel lowest_by_comparison(n: size, x: [T; n]) -> T {
    let mut low: T = 100;
    for i in 0..n {
        if x[i] < low { low = x[i]; }
    }
    low
}

// run: n=300 x=0,1,0*20,1,0*277 -> 22
kernel last_nonzero(n: size, x: [T; n]) -> i64 {
    let mut at = -1;
    for i in 0..n {
        if x[i] != 0 { at = i; }
    }
    at
}

// run: n=40 x=0*20,3,0,5,5,0*16 -> 20 22
// run: n=0 -> -1 -1
kernel with_no_index_yet(n: size, x: [T; n]) -> (i64, i64) {
    let (mut first, mut high) = (-1, -1);
    for i in 0..n {
        if first < 0 && x[i] != 0 { first = i; }
        if high < 0 || x[i] > x[high] { high = i; }
    }
    (first, high)
}

// run: n=40 first=2 x=1*17,nan,5,-3,1*20 -> -3 5 5
// run consistent: n=40 first=100 x=1*20,-0.0,0*19 -> -0.0 100 100
// run: n=40 first=nan x=1*40 -> nan nan nan
kernel extremes_by_if(n: size, first: f32, x: [f32; n]) -> (f32, f32, f32) {
    let (mut low, mut high, mut peak) = (first, first, first);
    for i in 0..n {
        if x[i] < low { low = x[i]; }
        if x[i] >= high { high = x[i]; }
        if abs(x[i]) > peak { peak = abs(x[i]); }
    }
    (low, high, peak)
}
