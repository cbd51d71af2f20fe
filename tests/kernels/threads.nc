// `parallel for`. The tests' targets give a thread to any work at all, so short loops are cut into chunks too.

// run: n=3 a=2 x=1,2,3 y=1*3 -> y=3,5,7
kernel scaled(n: size, a: f32, x: [f32; n], y: mut [f32; n]) {
    parallel for i in 0..n { y[i] += a * x[i]; }
}

// run: m=2 k=2 n=2 a=1,2,3,4 b=5,6,7,8 -> c=19,22,43,50
// sweep: m=2,29 k=0,3 n=1,9
kernel product(m: size, k: size, n: size, a: [i64; m, k], b: [i64; k, n], c: out [i64; m * n]) {
    parallel for i in 0..m, j in 0..n {
        c[i * n + j] = 0;
        for p in 0..k { c[i * n + j] += a[i, p] * b[p, j]; }
    }
}

// run: n=7 s=3 -> y=1,0,0,4,0,0,7
// run: n=7 s=0 -> NC_ERR_ARGUMENT
// sweep: n=100 s=1,2,3,5
kernel stepping_down(n: size, s: i64, y: mut [i32; n]) {
    parallel for i in rev(0..n step s) { y[i] += i as i32 + 1; }
}

// The lowest iteration that fails gives the status, whichever thread gets there first.
// run: n=40 x=1*30,0,1*8,7 at=0*40 -> NC_ERR_DIV_ZERO
// run: n=40 x=1*30,0,1*9 at=0*3,40,0*36 -> NC_ERR_BOUNDS
// sweep: n=70 x=1*100,0,7 at=0..n,-1
kernel failing(n: size, x: [i32; n], at: [i32; n], y: out [i32; n]) {
    parallel for i in 0..n {
        if x[i] == 7 { fail 1; }
        y[i] = x[at[i]] / x[i];
    }
}

// A chunk must not write back what lies in its gaps and idle lanes, as that is another's.
// run: n=2 x=1,-1 -> y=1,0,0,-1
// run: n=200 x=1*100,-1*100 -> y=1*100,0*200,-1*100
kernel halves(n: size, x: [i32; n], y: mut [i32; 2 * n]) {
    parallel for i in 0..n {
        if x[i] > 0 { y[i] = x[i]; } else { y[n + i] = x[i]; }
    }
}

// run: n=64 k=2 -> y=2*64
// sweep: n=64 k=0,3
kernel idle_sums(k: size, n: size, y: mut [i32; n]) {
    parallel for i in 0..n / 2 * 2 {
        for j in 0..k {
            if i < n / 2 { y[i] += 1; y[i + n / 2] += 1; }
        }
    }
}

// run: m=40 n=2 x=1*80 -> y=1*80
// sweep: m=40 n=3
kernel columns(m: size, n: size, x: [i32; m, n], y: mut [i32; m, n]) {
    parallel for j in 0..n, i in 0..m {
        if x[i, j] != 0 { y[i, j] = x[i, j]; }
    }
}

// run: m=2 n=3 at=2 x=1..7 -> y=4,10
// run: m=3 n=2000 at=1999 x=1*6000 -> y=2*3
// run: m=3 n=2000 at=2000 x=1*6000 -> NC_ERR_BOUNDS
// sweep: m=5 n=2 at=0,1
kernel own_scratch(m: size, n: size, at: i64, x: [i32; m, n], y: out [i32; m]) {
    parallel for i in 0..m {
        let mut t: [i32; n] = x[i];
        t[at] += t[0];
        y[i] = t[at];
    }
}

// run: rounds=2 n=3 y=1,2,3 -> y=10,19,28
// sweep: rounds=0,3 n=150
kernel shared_scratch(rounds: size, n: size, y: mut [i32; n]) {
    let mut t: [i32; n] = 0;
    for round in 0..rounds {
        let is_odd = round % 2 == 1;
        parallel for i in 0..n { t[i] = 3 * y[i]; }
        parallel for i in 0..n { y[i] = t[i] + is_odd as i32; }
    }
}

// run: n=3 x=1..4 -> y=2,3,3
// run: n=300 x=0..300 y=&x[0] -> x=1..300,299
kernel shifted(n: size, x: [i32; n], y: out [i32; n] may_be x) {
    parallel for i in 0..n { y[i] = x[min(i + 1, n - 1)]; }
}

fn triangle(n: size, a: mut [i64; n, n]) {
    parallel for i in 0..n {
        if i == 1 { continue; }
        parallel for j in 0..i { a[i, j] += j + 1; }
    }
}

// run: n=3 wanted=true -> a=0*6,1,2,0
// sweep: n=9
kernel inside_a_branch(n: size, wanted: bool, a: mut [i64; n, n]) {
    if wanted { triangle(n, a); }
}

// The second loop reads what a later iteration of it writes, so it must not join the first.
// run: n=4 x=9,9,9,0 z=1..6 -> y=9,9,9,0 z=2,3,4,0,5
// sweep: n=300
kernel before_a_plain_loop(n: size, x: [u32; n], y: out [u32; n], z: mut [u32; n + 1]) {
    parallel for i in 0..n { y[i] = x[i]; }
    for i in 0..n { z[i] = min(y[i], z[i + 1]); }
}

// run: n=4 x=1..5 -> y=1,3,6,10 z=2,6,12,20
// sweep: n=300
kernel after_a_plain_loop(n: size, x: [i32; n], y: out [i32; n], z: out [i32; n]) {
    let mut total = 0;
    for i in 0..n { total += x[i]; y[i] = total; }
    parallel for i in 0..n { z[i] = 2 * y[i]; }
}
