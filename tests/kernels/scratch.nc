// Arrays that a kernel makes for itself.

// run: n=3 x=1,2,3 -> y=10,8,10
kernel two_passes(n: size, x: [f32; n], y: out [f32; n]) {
    let mut squares: [f32; n] = 0.0;
    for i in 0..n { squares[i] = x[i] * x[i]; }
    for i in 0..n { y[i] = squares[i] + squares[n - 1 - i]; }
}

// run: n=5 x=1,9,17,2,3 -> 3
kernel commonest(n: size, x: [u8; n]) -> i32 {
    let mut counts: [i32; 8] = 0;
    for i in 0..n { counts[x[i] & 7] += 1; }
    maximum(counts)
}

// Each iteration gets its array freshly filled.
// run: m=2 n=2 x=1,2,3,4 -> y=4,6
kernel in_a_loop(m: size, n: size, x: [i64; m, n], y: out [i64; m]) {
    for i in 0..m {
        let mut row: [i64; n + 1] = 1;
        for j in 0..n { row[j + 1] += max(row[j], x[i, j]); }
        y[i] = row[n] + 1;
    }
}

// Larger than any thread's stack.
// run: k=1999999 -> 7
// sweep: none
kernel large(k: i64) -> f64 {
    let mut cells: [f64; 2000000] = 3.0;
    cells[k] = 4.0;
    cells[k] + cells[k / 2]
}

// A failure still frees the memory.
// run: n=3 k=2 -> 2
// run: n=100000 k=100000 -> NC_ERR_BOUNDS
// run: n=35184372088831 k=0 -> NC_ERR_ALLOC
// sweep: k=0..40
kernel fails_while_holding(n: size, k: i64) -> i64 {
    let mut cells: [i64; n] = 1;
    cells[k] += 1;
    cells[k] * cells[n - 1 - k]
}
