// Indices that come from data.

// run: m=3 n=4 table=10,20,30 index=2,0,0,1 -> y=30,10,10,20
// run: m=3 n=40 index=0*39,3 -> NC_ERR_BOUNDS
// run: m=3 n=40 index=0*5,-1,0*34 -> NC_ERR_BOUNDS
// sweep: m=1,50 index=0..m
kernel gather(m: size, n: size, table: [f32; m], index: [i32; n], y: out [f32; n]) {
    for i in 0..n { y[i] = table[index[i]]; }
}

// run: m=2 n=2 table=1.5,2.5 index=1,1 -> 5
// run: m=2 n=2 index=0,18446744073709551615 -> NC_ERR_BOUNDS
// sweep: m=50 index=0..m
kernel gather_and_sum(m: size, n: size, table: [f64; m], index: [u64; n]) -> f64 {
    sum([for i in 0..n { table[index[i]] }])
}

// An idle lane neither faults nor fails.
// run: m=2 n=4 table=7,8 index=1,-2147483648,2,0 -> y=8,-1,-1,7
// sweep: m=0,30 index=-10..40,2147483647,-2147483648
kernel guarded_gather(m: size, n: size, table: [i32; m], index: [i32; n], y: out [i32; n]) {
    for i in 0..n {
        let k = index[i] as i64;
        y[i] = if k >= 0 && k < m { table[k] } else { -1 };
    }
}

// run: n=2 table=0..256 x=255,3 -> y=255,3
kernel look_up(n: size, table: [u8; 256], x: [u8; n], y: out [u8; n]) {
    for i in 0..n { y[i] = table[x[i]]; }
}

// Where indices repeat, the last store wins.
// run: m=3 n=3 index=2,0,2 x=1,2,3 y=9*3 -> y=2,9,3
// sweep: m=7 index=0..m
kernel scatter(m: size, n: size, index: [u32; n], x: [f32; n], y: mut [f32; m]) {
    for i in 0..n { y[index[i]] = x[i]; }
}

// run: n=40 x=1*37,0,3,7 -> counts=1,37,0,2
kernel histogram(n: size, x: [u8; n], counts: mut [u32; 4]) {
    for i in 0..n { counts[x[i] & 3] += 1; }
}

// run: m=2 n=3 starts=0,1,3 columns=1,0,1 values=2,3,4 x=10,1 -> y=2,34
// run: m=2 n=3 starts=0,1,4 -> NC_ERR_BOUNDS
// sweep: m=1,5 n=1..50 starts=0..n columns=0..m
kernel sparse_product(
    m: size, n: size, starts: [i32; m + 1], columns: [i32; n], values: [f64; n], x: [f64; m], y: out [f64; m],
) {
    for i in 0..m {
        let mut total = 0.0;
        for k in starts[i]..starts[i + 1] { total += values[k] * x[columns[k]]; }
        y[i] = total;
    }
}

// The check of a narrow index is as narrow, and still sees its sign.
// run: m=300 n=40 index=0*9,-1,0*30 -> NC_ERR_BOUNDS
// run: m=100 n=40 index=0*9,100,0*30 -> NC_ERR_BOUNDS
// sweep: m=128,300 index=0..128
kernel gather_by_bytes(m: size, n: size, table: [f32; m], index: [i8; n], y: out [f32; n]) {
    for i in 0..n { y[i] = table[index[i]]; }
}

// run: m=2 d=2 n=3 word=1,0,1 table=1,2,10,20 -> y=21,42
// run: m=2 d=2 n=3 word=1,2,1 -> NC_ERR_BOUNDS
// sweep: m=1,9 d=0,5,70 word=0..m table=1,2,3
kernel rows_added_up(m: size, d: size, n: size, word: [i32; n], table: [f32; m, d], y: out [f32; d]) {
    y[..] = 0.0;
    for t in 0..n { y[..] += table[word[t]]; }
}
