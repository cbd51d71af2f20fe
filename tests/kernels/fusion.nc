// Loops that are fused, those that must not be, and scratch that goes or moves.

// run: n=3 a=2 x=1,2,3 -> y=9,25,49 z=6,20,42 result=68
kernel chain(n: size, a: f32, x: [f32; n], y: out [f32; n], z: out [f32; n]) -> f32 {
    let mut t: [f32; n] = 0.0;
    for i in 0..n { t[i] = a * x[i] + 1.0; }
    y[..] = t * t;
    for i in 1..=n { z[i - 1] = y[i - 1] - t[i - 1]; }
    sum(z)
}

// run: n=3 x=1,2,3 y=0*4 -> y=2,4,6,0 z=4,6,0
kernel reads_ahead(n: size, x: [i32; n], y: mut [i32; n + 1], z: out [i32; n]) {
    for i in 0..n { y[i] = 2 * x[i]; }
    for i in 0..n { z[i] = y[i + 1]; }
}

// run: n=3 x=1,2,3 -> r=14,36
kernel into_sums(n: size, x: [f64; n], r: out [f64; 2]) {
    let mut t: [f64; n] = 0.0;
    for i in 0..n { t[i] = x[i] * x[i]; }
    r[0] = sum(t);
    r[1] = sum(t * x);
}

// run: n=3 x=-1,-2,-3 -> r=-3,-1
// run: n=2 x=0,-0.0 -> r=-0.0,0
// run: n=3 x=inf,NaN,-inf -> r=NaN,NaN
// run: n=0 -> r=inf,-inf
kernel extremes(n: size, x: [f32; n], r: out [f32; 2]) {
    r[0] = minimum(x);
    r[1] = maximum(x);
}

// run: m=2 n=1 x=1,3,2,6 -> y=4,16 z=6,20
// sweep: m=0,2 n=0..18
kernel nests(m: size, n: size, x: [f32; m, n + 1], y: out [f32; m, n], z: out [f32; m, n]) {
    let t = x[.., 1..] - x[.., ..n];
    y[..] = t * t;
    z[..] = y + t;
}

// run: m=5 n=2 x=1,2,1,3,1,5,2,2,0,1 -> y=1,0,8,0,64,0,0,0,1,0
// sweep: m=0,5 n=0..18,35
kernel rows(m: size, n: size, x: [f64; m, n], y: out [f64; m, n]) {
    for i in 0..m {
        let d = maximum(x[i]) - x[i];
        let e = d * d;
        y[i] = e * minimum([sum(d), 4.0]);
    }
}

// run: m=1 n=2 x=1,2 y=10,20 -> y=15,40
// sweep: m=0,5 n=0..18
kernel row_in_use(m: size, n: size, x: [i32; m, n], y: mut [i32; m, n]) {
    for i in 0..m {
        let mut e = x[i];
        e[..] *= x[i];
        y[i] += e * sum(e);
    }
}
