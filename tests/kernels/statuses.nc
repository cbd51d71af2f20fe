// Each way in which a call can be refused or fail.

// run: n=-1 x=1 y=1 -> NC_ERR_ARGUMENT
// run: n=4611686018427387904 x=1 y=1 -> NC_ERR_ARGUMENT
// run: n=1 x=null y=1 -> NC_ERR_ARGUMENT
// run: n=1 x=1 y=null -> NC_ERR_ARGUMENT
// run: n=2 x=1,2 y=&x[0] -> NC_ERR_OVERLAP
// run: n=2 x=1,2,3 y=&x[1] -> NC_ERR_OVERLAP
// run: n=2 x=&y[1] y=1,2,3 -> NC_ERR_OVERLAP
// run: n=2 x=1,2,3,4 y=&x[2] -> x=1,2,1,2
// run: n=2 x=&y[2] y=1,2,3,4 -> y=3,4,3,4
// run: n=0 x=1 y=&x[0] -> x=1
kernel copy(n: size, x: [f32; n], y: out [f32; n]) {
    y[..] = x;
}

// Arrays that are only read may overlap.
// run: n=2 a=1,2,3 b=&a[1] -> 8
// run: n=2 a=1,2 b=1,2 result=null -> NC_ERR_ARGUMENT
kernel inputs_overlap(n: size, a: [i32; n], b: [i32; n]) -> i32 {
    sum(a * b)
}

// run: m=4294967296 n=4294967296 x=1 -> NC_ERR_ARGUMENT
// run: m=2 n=0 x=1 -> NC_ERR_ARGUMENT
// run: m=2 n=1 x=null -> 0
kernel extents(m: size, n: size, x: [i8; m, n - 1]) -> i8 {
    sum(x)
}

// run: n=3 x=1,2,3 -> NC_ERR_ARGUMENT
// run: n=2 x=1,2 -> x=2,1
kernel even_length(n: size, x: mut [f64; n]) where n % 2 == 0 {
    for i in 0..n step 2 { (x[i], x[i + 1]) = (x[i + 1], x[i]); }
}

// run: n=3 by=0 -> NC_ERR_ARGUMENT
// run: n=3 by=-1 -> NC_ERR_ARGUMENT
// run: n=3 by=2 -> y=1,0,1
// sweep: by=0..5
kernel step_below_one(n: size, by: i64, y: out [u8; n]) {
    for i in 0..n step by { y[i] = 1; }
}

// run: n=3 x=1,2,3 k=2 -> 3
// run: n=3 x=1,2,3 k=3 -> NC_ERR_BOUNDS
// run: n=3 x=1,2,3 k=-1 -> NC_ERR_BOUNDS
// run: n=3 x=1,2,3 k=4611686018427387904 -> NC_ERR_BOUNDS
kernel element(n: size, x: [f32; n], k: i64) -> f32 {
    x[k]
}

// Each axis is checked, not just the whole array.
// run: x=0..6 i=0 j=3 -> NC_ERR_BOUNDS
// run: x=0..6 i=1 j=2 -> 5
// sweep: i=-1..3 j=-1..4
kernel cell(x: [i32; 2, 3], i: i32, j: i8) -> i32 {
    x[i, j]
}

// run: n=3 x=1,2,3 a=1 b=3 -> 5
// run: n=3 x=1,2,3 a=3 b=3 -> 0
// run: n=3 x=1,2,3 a=2 b=1 -> NC_ERR_BOUNDS
// run: n=3 x=1,2,3 a=0 b=4 -> NC_ERR_BOUNDS
// sweep: a=-1..10 b=0..n
kernel slice(n: size, x: [i32; n], a: i64, b: i64) -> i32 {
    sum(x[a..b])
}

// run: m=2 n=3 -> NC_ERR_BOUNDS
// run: m=2 n=2 x=1,2 -> y=1,2
kernel unequal_shapes(m: size, n: size, x: [f32; m], y: out [f32; n]) {
    y[..] = x;
}

// A check that leaves its loop must not refuse a call that would not have failed.
// run: m=2 n=3 x=1,2 -> NC_ERR_BOUNDS
// run: m=2 n=3 x=1,0 -> y=1,0,0
// run: m=0 n=0 -> NC_OK
// sweep: m=0,3,40 x=0..30
kernel stops_in_time(m: size, n: size, x: [i32; m], y: out [i32; n]) {
    for i in 0..n {
        if x[i] == 0 { break; }
        y[i] = x[i];
    }
}

// run: m=3 n=2 shift=1 x=1,2,3 -> y=2,3
// run: m=3 n=2 shift=2 -> NC_ERR_BOUNDS
// run: m=3 n=2 shift=9223372036854775807 -> NC_ERR_BOUNDS
// run: m=3 n=0 shift=-5 -> NC_OK
// sweep: m=70 shift=-1..6
kernel shifted(m: size, n: size, shift: i64, x: [f32; m], y: out [f32; n]) {
    for i in 0..n { y[i] = x[i + shift]; }
}

// run: n=40 a=1*40 b=1*39,0 -> NC_ERR_DIV_ZERO
// run: n=2 a=-2147483648,-7 b=-1,2 -> y=-2147483648,-3
// sweep: b=-9..0,1..10
kernel divide(n: size, a: [i32; n], b: [i32; n], y: out [i32; n]) {
    y[..] = a / b;
}

// run: n=0 divisor=0 -> NC_OK
// run: n=1 divisor=0 -> NC_ERR_DIV_ZERO
// run: n=1 divisor=4 y=7 -> y=3
kernel remainder_by_scalar(n: size, divisor: u16, y: mut [u16; n]) {
    for i in 0..n { y[i] %= divisor; }
}

// run: t=0.5 k=3 -> 1.5
// run: t=1.5 k=3 -> NC_ERR_RANGE
// run: t=NaN k=3 -> NC_ERR_RANGE
// run: t=1 k=10 -> NC_ERR_RANGE
// sweep: k=0..12
kernel ranges(t: f32 in 0.0..=1.0, k: i32 in 1..10) -> f32 {
    t * k as f32
}
