// Nests with reuse, which run in register tiles. The long sizes reach the versions with blocks and panels.

// run: m=2 n=2 k=2 alpha=2 beta=3 a=1,2,3,4 b=5,6,7,8 c=1*4 -> c=41,47,89,103
// sweep: m=0,7 k=0,3 n=0..36,67
kernel scaled_by_rows(m: size, n: size, k: size, alpha: f64, beta: f64, a: [f64; m, k], b: [f64; k, n], c: mut [f64; m, n]) {
    for i in 0..m {
        for j in 0..n { c[i, j] *= beta; }
        for p in 0..k, j in 0..n { c[i, j] += alpha * a[i, p] * b[p, j]; }
    }
}

// Each element is 1 + 2 + … + 1030, over two blocks of depth, or none at all.
// run: m=1 n=2 k=1030 a=1..1031 b=1*2060 -> c=530965,530965
// run: m=1 n=2 k=0 c=5,5 -> c=0,0
// sweep: m=7 k=0,5 n=0..36,67
kernel both_transposed(m: size, n: size, k: size, a: [i32; k, m], b: [i32; n, k], c: out [i32; m, n]) {
    c[..] = 0;
    for p in 0..k, j in 0..n, i in 0..m { c[i, j] += a[p, i] * b[j, p]; }
}

// In written order the 1s would be lost beside 1e8. Here elements 0 and 32 meet first, and cancel.
// run consistent: m=1 n=1 k=33 a=1e8,1*31,-1e8 b=1*33 -> c=31
// run: m=1 n=1 k=0 c=5 -> c=0
// sweep: m=3 k=1,35 n=0..20,67
kernel ordered_sums(m: size, n: size, k: size, a: [f32; m, k], b: [f32; n, k], c: out [f32; m, n]) {
    for i in 0..m, j in 0..n { c[i, j] = sum(a[i] * b[j]); }
}

// run: n=2 k=2 a=1,2,3,4 c=100*4 -> c=105,100,111,125
// sweep: k=3 n=0..36
kernel lower_triangle(n: size, k: size, a: [f64; n, k], c: mut [f64; n, n]) {
    for i in 0..n, j in 0..=i, p in 0..k { c[i, j] += a[i, p] * a[j, p]; }
}

// run: m=3 n=1 a=0,0,0,2,0,0,3,4,0 x=1,5,20 -> x=1,3,5
// sweep: m=0,1,9 n=0..36
kernel forward_substitution(m: size, n: size, a: [f64; m, m], x: mut [f64; m, n]) {
    for i in 0..m, p in 0..i, j in 0..n { x[i, j] -= a[i, p] * x[p, j]; }
}

// run: m=1 n=2 a=1,2 w=1,2,3,4 -> lengths=5 c=35,50
// sweep: m=0,7 n=0..36
kernel beside_a_norm(m: size, n: size, a: [i32; m, n], w: [i32; n, n], lengths: out [i32; m], c: out [i32; m, n]) {
    for i in 0..m {
        let length = sum(a[i] * a[i]);
        lengths[i] = length;
        for j in 0..n { c[i, j] = length * sum(a[i] * w[.., j]); }
    }
}
