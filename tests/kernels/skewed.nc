// Rows that depend on each other, and run together a step or two apart.

// run: m=5 n=6 a=1,2,3,1,2 b=2,1,3,3,1,2 -> d=0,1,2,3,4,5,6,1,1,1,2,3,4,5,2,1,2,2,3,4,4,3,2,2,2,2,3,4,4,3,2,3,3,2,3,5,4,3,3,4,3,2
// sweep: m=0,3,9 n=0..12
kernel edits(m: size, n: size, a: [u8; m], b: [u8; n], d: out [i32; m + 1, n + 1]) {
    for j in 0..=n { d[0, j] = j as i32; }
    for i in 1..=m {
        d[i, 0] = i as i32;
        for j in 1..=n {
            d[i, j] = min(min(d[i - 1, j], d[i, j - 1]) + 1, d[i - 1, j - 1] + (a[i - 1] != b[j - 1]) as i32);
        }
    }
}

// run: m=4 n=4 paths=1*25 -> paths=1,1,1,1,1,1,2,3,4,5,1,3,6,10,15,1,4,10,20,35,1,5,15,35,70
// sweep: m=0,4,9 n=0..12
kernel lattice(m: size, n: size, paths: mut [f64; m + 1, n + 1]) {
    for i in 0..m, j in 0..n { paths[i + 1, j + 1] = abs(paths[i, j + 1] + paths[i + 1, j]); }
}

// run: m=4 n=4 row=1*5 -> row=1,5,15,35,70 last=5,15,35,70
// sweep: m=0,4,9 n=0..12
kernel one_row(m: size, n: size, row: mut [f32; n + 1], last: out [f32; m]) {
    for i in 0..m {
        for j in 0..n { row[j + 1] = abs(row[j + 1] + row[j]); }
        last[i] = row[n];
    }
}

// Each row starts from the end of the one before, so none can start early.
// run: m=4 n=3 row=1,0,0,0 -> row=26,36,50,69
// sweep: m=0,5 n=0..12
kernel wrapped(m: size, n: size, row: mut [f64; n + 1]) {
    for i in 0..m {
        row[0] += row[n];
        for j in 0..n { row[j + 1] = abs(row[j + 1] + row[j]); }
    }
}

// run: m=1 n=2 x=0,21,0,0,0,0,0,0 -> x=0,16,0,1,1,1,1,0
// sweep: m=0,4,9 n=0..12
kernel dither(m: size, n: size, x: mut [i32; m + 1, n + 2]) {
    for i in 0..m, j in 1..=n {
        let rest = x[i, j] % 16;
        x[i, j] -= rest;
        x[i, j + 1] += rest / 2;
        x[i + 1, j - 1] += rest / 4;
        x[i + 1, j] += rest / 4;
        x[i + 1, j + 1] += rest / 4;
    }
}

// The second store may be the one that the next iteration reads.
// run: n=3 at=2 y=1,1,1,1 -> y=1,2,0,1
// sweep: at=0..1
kernel disturbed(n: size, at: i64, y: mut [i32; n + 1]) {
    for i in 0..n {
        y[i + 1] += y[i];
        y[at] = 0;
    }
}
