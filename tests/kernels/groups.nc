// Accesses that join in groups, and those that must not: gaps, masks, both directions, and writes in between.
// types: u8 f32 i64 bf16
type T = f32;

// run: n=2 x=1..7 -> y=10,4
kernel descending_with_gaps(n: size, x: [T; n, 3], y: out [T; n]) {
    for i in 0..n { y[i] = x[n - 1 - i, 0] + x[n - 1 - i, 2]; }
}

// run: n=2 x=1,2 y=9*7 -> y=2,9,2,9,1,9,1
// sweep: n=1..80
kernel descending_store_with_gaps(n: size, x: [T; n], y: mut [T; 4 * n - 1]) {
    for i in 0..n {
        y[4 * (n - 1 - i)] = x[i];
        y[4 * (n - 1 - i) + 2] = x[i];
    }
}

// Three loads two apart make two groups.
// run: n=2 x=1..6 -> y=6,12
kernel decimate(n: size, x: [T; 2 * n + 1], y: out [T; n]) {
    for i in 0..n { y[i] = x[2 * i] + x[2 * i + 1] + x[2 * i + 2]; }
}

// Each load must see the store before it.
// run: n=2 p=1..7 -> p=2,4,7,5,10,16
kernel chained_fields(n: size, p: mut [T; n, 3]) {
    for i in 0..n {
        p[i, 0] += 1;
        p[i, 1] += p[i, 0];
        p[i, 2] += p[i, 1];
    }
}

// The second load reads what the iteration before stored.
// run: n=2 x=7,8 p=1..7 -> p=1,2,3,7,5,8 y=3,10
kernel flows_forward(n: size, x: [T; n], p: mut [T; n + 1, 2], y: out [T; n]) {
    for i in 0..n {
        let first = p[i, 0];
        p[i + 1, 1] = x[i];
        y[i] = first + p[i, 1];
    }
}

// run: n=2 keep=1,0 x=1..5 y=9*4 -> y=2,1,9,9
// sweep: keep=0..2
kernel masked_pairs(n: size, keep: [u8; n], x: [T; n, 2], y: mut [T; n, 2]) {
    for i in 0..n {
        if keep[i] != 0 { y[i] = reverse(x[i]); }
    }
}

// Only the condition keeps these in bounds.
// run: m=1 n=2 x=1,2,3 y=9*3 -> y=9,4,9
// sweep: m=0,1,17,40 n=0..70
kernel guarded_triples(m: size, n: size, x: [T; m, 3], y: mut [T; m, 3]) {
    for i in 0..n {
        if i < m { y[i, 1] = x[i, 0] + x[i, 2]; }
    }
}

// A load that is the same in every lane must wait for a lane that wants it.
// run: m=0 n=2 x=0,0 -> y=0,0
// run: m=0 n=2 x=0,3 -> NC_ERR_BOUNDS
// run: m=1 n=2 x=0,3 scale=2 -> y=0,6
// sweep: m=0,1 n=0..70
kernel guarded_invariant(m: size, n: size, x: [T; n], scale: [T; m], y: out [T; n]) {
    for i in 0..n {
        if x[i] > 2 { y[i] = x[i] * scale[0]; }
    }
}

// Eight iterations may run together, and no more.
// run: n=10 y=0*18 -> y=0*8,1*8,2*2
kernel near_dependence(n: size, y: mut [T; n + 8]) {
    for i in 0..n { y[i + 8] = y[i] + 1; }
}

// run: n=3 x=1,5,9 -> y=0,1,2 z=1,0,9
kernel stores_in_every_branch(n: size, x: [T; n], y: out [T; n], z: out [T; n]) {
    for i in 0..n {
        if x[i] < 3 {
            y[i] = 0;
            z[i] = x[i];
        } else if x[i] < 7 {
            y[i] = 1;
        } else {
            z[i] = x[i];
            y[i] = 2;
        }
    }
}

// run: n=3 first=9223372036854775804 -> y=0,1,2
// run: n=3 first=-9223372036854775808 -> y=0,1,2
// sweep: first=-100..100
kernel far_indices(n: size, first: i64, y: out [T; n]) {
    for i in first..first + n { y[i - first] = (i - first) as T; }
}
