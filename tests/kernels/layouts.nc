// Arrays with strides, and arrays that may be one another.
// types: u8 f32 f64
type T = f32;

// run: m=2 n=2 lda=3 a=1,2,9,3,4 b=9*5 -> b=2,3,9,4,5
// run: m=0 n=2 lda=3 a=null b=null -> NC_OK
// run: m=2 n=2 lda=1 a=1,2,3 b=0,0,0 -> NC_ERR_OVERLAP
// run: m=3 n=1 lda=281474976710656 a=0 b=0 -> NC_ERR_ARGUMENT
// sweep: m=0,1,3 lda=70,71 n=0..70
kernel sub_matrix(m: size, lda: size, n: size, a: [T; m, n] stride(lda, 1), b: out [T; m, n] stride(lda, 1)) {
    b[..] = a + 1;
}

// Two blocks of one matrix, side by side and then sharing a column.
// run: n=2 left=1,2,0,0,3,4,0,0 right=&left[2] -> left=1,2,1,2,3,4,3,4
// run: n=2 left=0*8 right=&left[1] -> NC_ERR_OVERLAP
// run: n=2 left=0*9 right=&left[3] -> NC_ERR_OVERLAP
// sweep: n=0..5
kernel blocks(n: size, left: mut [T; 2, n] stride(4, 1), right: out [T; 2, n] stride(4, 1)) {
    right[..] = left;
}

// run: m=2 n=3 a=1..7 x=1,1,2 -> y=14,18
// sweep: n=0,1,3 m=0..70
kernel column_major(n: size, m: size, a: [T; m, n] stride(1, m), x: [T; n], y: out [T; m]) {
    for j in 0..n, i in 0..m { y[i] += a[i, j] * x[j]; }
}

// The gaps belong to the other array.
// run: n=3 even=1,0,2,0,3,0 odd=&even[1] -> even=2,1,3,2,4,3
kernel interleaved(n: size, even: mut [T; n] stride(2), odd: out [T; n] stride(2)) {
    for i in 0..n {
        odd[i] = even[i];
        even[i] += 1;
    }
}

// run: n=3 by=-2 data=1..6 x=&data[4] -> y=5,3,1
// run: n=3 by=0 data=1..6 x=&data[1] -> y=2,2,2
// run: n=2 by=-9223372036854775808 data=1..6 x=&data[0] -> NC_ERR_ARGUMENT
// sweep: none
kernel any_stride(n: size, by: i64, data: [T; 5], x: [T; n] stride(by), y: out [T; n]) {
    y[..] = x;
}

// run: n=2 z=1,2,9,9,3,4 -> y=2,12
kernel complex_stride(n: size, z: [c32; n] stride(2), y: out [f32; n]) {
    y[..] = z.re * z.im;
}

// run: n=100 x=0..100 y=&x[0] -> x=1..101
// run: n=3 x=0..4 y=&x[1] -> NC_ERR_OVERLAP
kernel increment(n: size, x: [T; n], y: out [T; n] may_be x) {
    y[..] = x + 1;
}

// run: n=5 x=1..6 y=&x[0] -> x=5,4,3,2,1
// run: n=2000 x=1*1000,2*1000 y=&x[0] -> x=2*1000,1*1000
kernel flip(n: size, x: [T; n], y: out [T; n] may_be x) {
    y[..] = reverse(x);
}

// Reading ahead of the writes needs no copy, and reading behind them does.
// run: n=40 x=1*41 y=&x[0] -> x=2*40,1
#[no_alloc]
kernel look_ahead(n: size, x: [T; n + 1], y: out [T; n] may_be x) {
    for i in 0..n { y[i] = x[i] + x[i + 1]; }
}

// run: n=40 x=1*40 y=&x[0] -> x=1,2*39
kernel look_behind(n: size, x: [T; n], y: mut [T; n] may_be x) {
    for i in 1..n { y[i] = x[i] + x[i - 1]; }
}

// run: n=2 x=1,2 y=&x[0] -> x=0,0 z=1,2
kernel read_afterwards(n: size, x: [T; n], y: out [T; n] may_be x, z: out [T; n]) {
    y[..] = 0;
    z[..] = x;
}

// run: n=2 x=1..5 y=&x[0] -> x=1,3,2,4
// sweep: n=0..20
kernel by_other_strides(n: size, x: [T; n, n], y: out [T; n, n] stride(1, n) may_be x) {
    y[..] = x;
}

// run: m=2 n=2 x=1..5 y=&x[0] -> x=2,4,6,8
#[no_alloc]
kernel rows_in_place(m: size, n: size, x: [T; m, n], y: out [T; m, n] may_be x) {
    for i in 0..m, j in 0..n { y[i, j] = 2 * x[i, j]; }
}

// run: n=2 x=&y[0] y=1..7 -> y=0*6 21
kernel clear_rows(n: size, x: [f32; n, 3], y: out [f32; n, 3] may_be x) -> f32 {
    y[..] = 0;
    sum(x)
}
