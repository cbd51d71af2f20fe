// Loops whose indices step evenly but for a few iterations, and dependences at distances that only the call knows.
// types: f32 i16
type T = f32;

// run: n=5 x=1..6 -> y=7,4,6,8,5
kernel periodic(n: size, x: [T; n], y: out [T; n]) {
    for i in 0..n { y[i] = x[(i + n - 1) % n] + x[(i + 1) % n]; }
}

// run: n=5 m=3 shift=-4 x=1,2,3 -> y=3,1,2,3,1
// run: n=2 m=3 shift=9223372036854775807 x=1,2,3 -> y=2,2
// run: n=1 m=0 -> NC_ERR_DIV_ZERO
// sweep: m=1,2,50 shift=-90..90
kernel rotated(n: size, m: size, shift: i64, x: [T; m], y: out [T; n]) {
    for i in 0..n { y[i] = x[((i + shift) % m + m) % m]; }
}

// run: n=4 period=-2 x=1,2 -> y=1,2,1,2
// sweep: period=-2,1,2
kernel any_divisor(n: size, period: i64, x: [T; 2], y: out [T; n]) {
    for i in 0..n { y[i] = x[i % period]; }
}

// run: n=6 w=3 rows=10,20,0*4 columns=1,2,3 -> y=11,12,13,21,22,23
// sweep: w=1,7,33
kernel flat_index(n: size, w: size, rows: [T; n], columns: [T; w], y: out [T; n]) {
    for i in 0..n { y[i] = rows[i / w] + columns[i % w]; }
}

// run: n=3 head=1 ring=0..64 -> y=1,0,63
// sweep: head=-70..200
kernel masked_backwards(n: size, head: i64, ring: [T; 64], y: out [T; n]) {
    for k in 0..n { y[k] = ring[(head - k) & 63]; }
}

// run: n=5 m=2 start=1 x=1..6 line=10,20 -> y=20,10,1,2,3 line=4,5 0
// run: n=3 m=2 start=2 -> NC_ERR_BOUNDS
// sweep: m=1,3,45 start=0..m
kernel delay_line(n: size, m: size, start: i64, x: [T; n], line: mut [T; m], y: out [T; n]) -> i64 {
    let mut at = start;
    for i in 0..n {
        y[i] = line[at];
        line[at] = x[i];
        at = (at + 1) % m;
    }
    at
}

// run: n=5 m=4 delay=1 x=1..6 -> y=0,1,3,6,10 line=15,3,6,10 1
// sweep: m=40,90 delay=0,1,17,39
kernel echo(n: size, m: size, delay: size, x: [T; n], line: mut [T; m], y: out [T; n]) -> i64 {
    let mut at = 0;
    for i in 0..n {
        let mut from = at - delay;
        if from < 0 { from += m; }
        y[i] = line[from];
        line[at] = x[i] + y[i];
        at += 1;
        if at == m { at = 0; }
    }
    at
}

// run: n=4 m=3 x=1,2,3 -> y=3,2,1,3
// sweep: m=1,3,45
kernel counting_down(n: size, m: size, x: [T; m], y: out [T; n]) {
    let mut at = 0;
    for i in 0..n {
        at = if at > 0 { at - 1 } else { m - 1 };
        y[i] = x[at];
    }
}

// run: n=5 a=1..6 -> a=4,5,6,10,11
kernel across_the_middle(n: size, a: mut [T; n]) {
    for i in 0..n { a[i] += a[n / 2]; }
}

// run: n=3 path=0,1,9,9,0,1,1,9,0 -> path=0,1,2,2,0,1,1,9,0
// sweep: path=1..50
kernel paths(n: size, path: mut [T; n, n]) {
    for k in n / 2..min(n / 2 + 2, n), i in 0..min(n, 3), j in 0..n { path[i, j] = min(path[i, j], path[i, k] + path[k, j]); }
}

// run: n=6 delay=2 x=1*6 -> x=1,1,2,2,3,3
// run: n=100 delay=40 x=1*100 -> x=1*40,2*40,3*20
// sweep: delay=0,1,7,8,15,16,31,32,33,63,64,65
kernel comb(n: size, delay: size, x: mut [T; n]) {
    for i in delay..n { x[i] += x[i - delay]; }
}

// run: n=4 gap=1 x=1*9 -> x=1,4,1,3,1,2,1,1,1
// sweep: gap=0,1,2,30,31,32,62,64,126,128
kernel falling_comb(n: size, gap: size, x: mut [T; 2 * n + gap]) {
    for i in rev(1..n) { x[2 * i - 1] += x[2 * i + gap]; }
}

// run: n=5 x=1,2,3 gain=1,10,100 -> y=1,10,200,2,30
kernel short_periods(n: size, x: [T; n / 2 + 1], gain: [T; 3], y: out [T; n]) {
    for i in 0..n { y[i] = x[i / 2] * gain[i % 3]; }
}

// run: n=5 shift=1 x=1,2 -> y=0,1,2,1,2
// sweep: shift=0,1,2
kernel parity(n: size, shift: size, x: [T; 2], y: mut [T; n]) {
    for i in 1..n { y[i] = x[(i - shift) & 1]; }
}
