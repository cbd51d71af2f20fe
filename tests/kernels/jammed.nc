// Stencils whose rows are jammed, and small products whose rows are flattened.

// run: m=7 n=1 u=0..27 -> v=16,28,40,52,64,76,88
// sweep: m=0,9 n=0..18,140
kernel cross(m: size, n: size, u: [f64; m + 2, n + 2], v: out [f64; m, n]) {
    for i in 0..m, j in 0..n { v[i, j] = u[i, j + 1] + u[i + 2, j + 1] + u[i + 1, j] + u[i + 1, j + 2]; }
}

// run: m=7 n=1 u=1*16 -> u=1,1,2,1,3,1,4,1,5,1,6,1,7,1,8,1
// sweep: m=0,7 n=0..18
kernel in_place(m: size, n: size, u: mut [i32; m + 1, n + 1]) {
    for i in 0..m, j in 0..n { u[i + 1, j] = u[i, j] + u[i + 1, j + 1]; }
}

// run: m=1 a=1*64 b=0..64 -> c=224,232,240,248,256,264,272,280,224,232,240,248,256,264,272,280,224,232,240,248,256,264,272,280,224,232,240,248,256,264,272,280,224,232,240,248,256,264,272,280,224,232,240,248,256,264,272,280,224,232,240,248,256,264,272,280,224,232,240,248,256,264,272,280
// sweep: m=0,3
kernel batch(m: size, a: [f32; m, 8, 8], b: [f32; m, 8, 8], c: out [f32; m, 8, 8]) {
    for t in 0..m { c[t] = [for i in 0..8, j in 0..8 { sum(a[t, i] * b[t, .., j]) }]; }
}

// run: m=1 a=0..36 x=1,0,1 y=1*12 -> y=3,9,15,21,27,33,39,45,51,57,63,69
// sweep: m=0..10
kernel transform(m: size, a: [f64; 12, 3], x: [f64; m, 3], y: mut [f64; m, 12]) {
    for t in 0..m, i in 0..12 { y[t, i] += sum(a[i] * x[t]); }
}

// run: m=5 n=2 w=10,100 y=0..10 -> y=0,101,22,303,44,505,66,707,88,909
// sweep: m=0,3,9
kernel short_rows(m: size, n: size, w: [i32; n], y: mut [i32; m, n]) {
    for i in 0..m, j in 0..n { y[i, j] += w[j] * y[i, j]; }
}

// run: n=5 a=1*25 x=1..6 y=0*5 -> y=15*5
kernel symmetric(n: size, a: [i32; n, n], x: [i32; n], y: mut [i32; n]) {
    for i in 0..n {
        let mut s = a[i, i] * x[i];
        for j in 0..i {
            y[j] += a[i, j] * x[i];
            s += a[i, j] * x[j];
        }
        y[i] += s;
    }
}

// Each row takes up what the one before has stored.
// run: m=5 n=2 a=1*12 -> a=1,1,3,3,7,7,15,15,31,31,63,63
// sweep: m=0,3,9
kernel down_the_columns(m: size, n: size, a: mut [i32; m + 1, n]) {
    for i in 0..m, j in 0..n { a[i + 1, j] += 2 * a[i, j]; }
}

// run: m=4 n=1 c=0,0,0,0 s=1,1,1,1 a=1..6 -> a=2,3,4,5,1
// sweep: m=0,3,9
kernel rotations(m: size, n: size, c: [i32; m], s: [i32; m], a: mut [i32; m + 1, n]) {
    for i in 0..m, j in 0..n {
        let (u, v) = (a[i, j], a[i + 1, j]);
        a[i, j] = c[i] * u + s[i] * v;
        a[i + 1, j] = c[i] * v + s[i] * u;
    }
}
