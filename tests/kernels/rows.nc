// Loops whose iterations each have a row of their own, which are transposed into lanes.
// types: u8 f32 f64
type T = f32;

fn running_sums<N>(v: [T; N], before: T) -> [T; N] {
    if N == 1 { v + before } else { concat([before + v[0]], running_sums(v[1..], before + v[0])) }
}

// The last block overlaps the one before, and ends where the array does.
// run: n=1 x=1*19 -> y=1..20
kernel odd_width(n: size, x: [T; n, 19], y: out [T; n, 19]) {
    #[must_vectorize]
    for i in 0..n { y[i] = running_sums(x[i], 0); }
}

// run: n=1 x=0..27 y=9*17 -> y=9,46,6,25,9,29,9*11
kernel partly_used(n: size, x: [T; n, 27], y: mut [T; n, 17]) {
    #[must_vectorize]
    for i in 0..n {
        (y[i, 1], y[i, 2], y[i, 3]) = (x[i, 20] + x[i, 26], x[i, 2] * x[i, 3], x[i, 25]);
        y[i, 5] = x[i, 6] + x[i, 23];
    }
}

// run: n=2 lda=3 x=1..7 -> y=3,5,4,9,11,10
// sweep: lda=3,4,21 n=0..70
kernel run_time_stride(n: size, lda: size, x: [T; n, 3] stride(lda, 1), y: out [T; n, 3] stride(lda, 1)) {
    #[must_vectorize]
    for i in 0..n { y[i] = x[i] + permute(x[i], [1, 2, 0]); }
}

// run: n=1 x=0..18 -> x=1,1,2,5,4..18
kernel in_place(n: size, x: mut [T; n, 18]) {
    #[must_vectorize]
    for i in 0..n {
        (x[i, 0], x[i, 1]) = (x[i, 1], x[i, 0]);
        x[i, 1] += x[i, 0];
        (x[i, 2], x[i, 3]) = (x[i, 2] * x[i, 1], x[i, 2] + x[i, 3]);
    }
}

// run: n=2 x=0..40 -> y=21,20,1,0
kernel backwards(n: size, x: [T; n, 20], y: out [T; n, 2]) {
    #[must_vectorize]
    for i in 0..n { y[i] = reverse(x[n - 1 - i, ..2]); }
}

// run: n=2 x=0..34 y=7*34 -> y=7*17,19,18,7*15
kernel some_rows(n: size, x: [T; n, 17], y: mut [T; n, 17]) {
    #[must_vectorize]
    for i in 0..n {
        if x[i, 0] > 3 { (y[i, 0], y[i, 1]) = (x[i, 2], x[i, 1]); }
    }
}

// Each row ends in the elements that the next begins with.
// run: n=1 x=0..20 -> y=37,1
kernel rows_that_overlap(n: size, x: [T; 17 * n + 3], y: out [T; n, 2]) {
    #[must_vectorize]
    for i in 0..n { y[i] = [x[17 * i + 18] + x[17 * i + 19], x[17 * i] + x[17 * i + 1]]; }
}

// run: n=2 x=0..34 -> 64
kernel sum_down_columns(n: size, x: [T; n, 17]) -> T { sum(x[.., 7] + x[.., 8]) }

// A load repeats each row of `b` across a register.
// run: n=1 a=1*16 b=0..16 -> c=24,28,32,36,24,28,32,36,24,28,32,36,24,28,32,36
// sweep: n=0..5
kernel small_matrices(n: size, a: [T; n, 4, 4], b: [T; n, 4, 4], c: out [T; n, 4, 4]) {
    for t in 0..n { c[t] = [for i in 0..4, j in 0..4 { sum(a[t, i] * b[t, .., j]) }]; }
}
