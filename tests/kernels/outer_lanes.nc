// Loops whose lanes each run an inner loop, and loops that are split around a recurrence.

// run: m=2 n=3 x=1,1,1,2,0,0 -> y=1,1.5,1.75,2,1,0.5
// sweep: m=0,1,19,35 n=0..22
kernel leaky_rows(m: size, n: size, x: [f32; m, n], y: out [f32; m, n]) {
    for c in 0..m {
        let mut state: f32 = 0;
        for i in 0..n {
            state = 0.5 * state + x[c, i];
            y[c, i] = state;
        }
    }
}

// run: n=4 x=1,6,7,27 -> steps=0,8,16,40 64
kernel collatz(n: size, x: [u32; n], steps: out [i32; n]) -> i64 {
    let mut total = 0;
    for i in 0..n {
        let mut value = x[i];
        let mut count: i32 = 0;
        while value > 1 && count < 40 {
            value = if value % 2 == 0 { value / 2 } else { 3 * value + 1 };
            count += 1;
        }
        steps[i] = count;
        total += count as i64;
    }
    total
}

// run: m=3 n=2 a=1,9,7,9,7,0 limit=5 -> first=1,0
// sweep: m=0,1,6
kernel first_above(m: size, n: size, limit: i16, a: [i16; m, n], first: out [i32; n]) {
    for j in 0..n {
        let mut found: i32 = -1;
        for i in 0..m {
            if a[i, j] > limit { found = i as i32; break; }
        }
        first[j] = found;
    }
}

// run: m=2 n=2 a=1,2,3,4 -> a=1,2,4,6
// sweep: m=0,1,5
kernel down_the_columns(m: size, n: size, a: mut [f32; m, n]) {
    for j in 0..n, i in 1..m { a[i, j] += a[i - 1, j]; }
}

// run: n=2 x=4,16 y=1,4 -> z=2,3 3
// sweep: n=255,256,257,600
kernel smoothed_roots(n: size, x: [f64; n], y: [f64; n], z: out [f64; n]) -> f64 {
    let mut state = 0.0;
    for i in 0..n {
        state = 0.5 * state + sqrt(x[i]) / sqrt(y[i]);
        z[i] = state;
    }
    state
}

// run: n=2 a=1,2,3 b=10,20,30 -> a=1,11,3 b=10,2,30
// run: n=3 a=1,2,3,4 b=10,20,30,40 -> a=1,11,3,4 b=10,2,3,40
kernel out_of_order(n: size, a: mut [i32; n + 1], b: mut [i32; n + 1]) {
    for i in 1..n {
        a[i] = b[i - 1] + 1;
        b[i] = i as i32 + 1;
    }
}

// run: n=2 d=2 c=0,1,4 x=0.5,1 -> y=1.5,4
// sweep: d=0,1,5
kernel bezier(n: size, d: size, c: [f64; d + 1], x: [f64; n], y: out [f64; n]) {
    for i in 0..n {
        let mut w = c;
        for r in 0..d, k in 0..d - r { w[k] += x[i] * (w[k + 1] - w[k]); }
        y[i] = w[0];
    }
}

// run: m=1 n=3 x=1,-2,3 -> y=2,3,4
// sweep: m=0,3,19,35 n=0..22
kernel there_and_back(m: size, n: size, x: [f32; m, n], y: out [f32; m, n]) {
    for c in 0..m {
        let mut w: [f32; n] = 0;
        let mut state: f32 = 0;
        for i in 0..n { state = abs(state + x[c, i]); w[i] = state; }
        state = 0;
        for i in rev(0..n) { state = abs(w[i] - state); y[c, i] = state; }
    }
}

// run: n=3 m=4 end=4 table=1,3,5,7 x=0,4,9 -> y=0,2,4
// run: n=1 m=2 end=9 table=1,3 x=0 -> NC_ERR_BOUNDS
// sweep: m=0,1,20 end=0..22
kernel bisect(n: size, m: size, end: i64, table: [f32; m], x: [f32; n], y: out [i64; n]) {
    for i in 0..n {
        let (mut low, mut high) = (0, end);
        while low < high {
            let middle = (low + high) / 2;
            if table[middle] < x[i] { low = middle + 1; } else { high = middle; }
        }
        y[i] = low;
    }
}

// Only the branch keeps the index within the scratch, and no lane takes it.
// run: n=32 d=1 m=1000000000 c=1,2 x=1..33 -> y=0*32
// run: n=2 d=1 m=0 c=1,2 x=3,-1 -> y=4,0
// sweep: d=0,3 m=0..6
kernel guarded_scratch(n: size, d: size, m: i64, c: [i32; d + 1], x: [i32; n], y: out [i32; n]) {
    for i in 0..n {
        let mut w = c;
        for r in 0..d, k in 0..d - r { w[k] += x[i] * (w[k + 1] - w[k]); }
        y[i] = if x[i] > 0 && m >= 0 && m <= d { w[m] } else { 0 };
    }
}

// A loop that no lane enters takes no time.
// run: n=32 rounds=100000000000000 x=1..33 -> y=1..33
// run: n=2 rounds=2 x=1,101 -> y=1,104080805
// sweep: rounds=0..4
kernel idle_loop(n: size, rounds: i64, x: [i32; n], y: out [i32; n]) {
    for i in 0..n {
        let mut s = x[i];
        if s > 100 { for k in 0..rounds { s = s * s + 1; } }
        y[i] = s;
    }
}
