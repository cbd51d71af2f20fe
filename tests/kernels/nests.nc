// Nested loops over matrices.

// run: m=2 k=2 n=2 a=1,2,3,4 b=5,6,7,8 -> c=19,22,43,50
// sweep: m=0,1,3 k=0,5 n=0..36,67
kernel product(m: size, k: size, n: size, a: [f64; m, k], b: [f64; k, n], c: out [f64; m, n]) {
    for i in 0..m, j in 0..n {
        let mut total = 0.0;
        for p in 0..k { total += a[i, p] * b[p, j]; }
        c[i, j] = total;
    }
}

// run: m=2 n=2 x=1,2 y=3,4 a=1*4 -> a=4,5,7,9
kernel rank_one_update(m: size, n: size, x: [f32; m], y: [f32; n], a: mut [f32; m, n]) {
    for i in 0..m { a[i] += x[i] * y; }
}

// run: m=1 n=2 u=0..12 -> v=5,6
kernel jacobi(m: size, n: size, u: [f64; m + 2, n + 2], v: out [f64; m, n]) {
    for i in 1..=m, j in 1..=n {
        v[i - 1, j - 1] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]);
    }
}

// run: m=1 n=2 image=0..12 weights=1*9 -> y=45,54
// sweep: m=0,2
kernel convolve(m: size, n: size, image: [f32; m + 2, n + 2], weights: [f32; 3, 3], y: out [f32; m, n]) {
    for i in 0..m, j in 0..n { y[i, j] = sum(image[i..i + 3, j..j + 3] * weights); }
}

// run: n=2 x=0..17 h=1*16 -> y=120,136
kernel fir(n: size, x: [f32; n + 15], h: [f32; 16], y: out [f32; n]) {
    for i in 0..n { y[i] = sum(x[i..i + 16] * h); }
}

// run: m=2 n=3 x=1..7 -> y=1,4,2,5,3,6
// sweep: m=0,1,3,17 n=0..36
kernel transposed(m: size, n: size, x: [i32; m, n], y: out [i32; n, m]) {
    y[..] = transpose(x);
}

// run: n=3 a=1..10 -> a=1,4,7,2,5,8,3,6,9
// sweep: n=0..20,35
kernel transpose_in_place(n: size, a: mut [f32; n, n]) {
    for i in 0..n, j in 0..i { (a[i, j], a[j, i]) = (a[j, i], a[i, j]); }
}

// run: m=3 n=2 a=1..7 -> a=1,2,4,6,9,12
kernel running_rows(m: size, n: size, a: mut [i16; m, n]) {
    for i in 1..m, j in 0..n { a[i, j] += a[i - 1, j]; }
}

// run: m=2 n=3 -> y=0,1,2,10,11,12
kernel table_of_indices(m: size, n: size, y: out [i64; m, n]) {
    y[..] = [for i in 0..m, j in 0..n { 10 * i + j }];
}

// run: m=2 n=3 a=1..7 b=1*6 -> b=2..8 21
// sweep: a=1,2,3
kernel straight_through(m: size, n: size, a: [i32; m, n], b: mut [i32; m, n]) -> i32 {
    let mut total = 0;
    for i in 0..m, j in 0..n {
        b[i, j] += a[i, j];
        total += a[i, j];
    }
    total
}

// run: m=2 n=3 a=1..10 -> a=4,5,6,7,8,9,7,8,9
kernel rows_moved_up(m: size, n: size, a: mut [i32; m + 1, n]) {
    for i in 0..m, j in 0..n { a[i, j] = a[i + 1, j]; }
}
