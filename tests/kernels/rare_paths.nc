// `sin` has a slow path for huge arguments, which unrolled loops leave to single vectors.
type T = f32;

// sweep: n=150,333
kernel plain(n: size, x: [T; n], y: out [T; n]) {
    for i in 0..n { y[i] = sin(x[i]); }
}

// Only element 70 is huge, and each must be replaced exactly once.
// run consistent: n=200 y=1*70,1e9,1*129 -> y=0.84147096*70,0.5458434,0.84147096*129
// sweep: n=150
kernel in_place(n: size, y: mut [T; n], z: mut [T; n]) {
    for i in 0..n {
        y[i] = sin(y[i]);
        z[i] += sin(z[i]);
    }
}

// run: n=200 x=1*70,1e9,1*129 -> 199
// sweep: n=150
kernel counted(n: size, x: [T; n]) -> i32 {
    let mut count: i32 = 0;
    for i in 0..n {
        if x[i] > 0.0 && sin(x[i]) > 0.8 { count += 1; }
    }
    count
}

// A wrong sine must not be used as an index, even for a moment.
// run: n=200 x=0*70,1e30,0*129 table=5,6,7 -> y=6*70,5,6*129
// sweep: none
kernel as_index(n: size, x: [T; n], table: [T; 3], y: out [T; n]) {
    for i in 0..n { y[i] = table[(sin(x[i]) + 1.5) as i32]; }
}

// sweep consistent: n=150
// sweep fast: none
kernel in_a_sum(n: size, x: [T; n]) -> T { sum(sin(x)) }
