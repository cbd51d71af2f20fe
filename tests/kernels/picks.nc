// Loads at computed indices that need no gather, and stores that need no scatter.
// types: f32 f64 u8 i16
type T = f32;

// run: n=70 x=0..36 -> y=0,0,1,1,2,2,3,3,4,4,5,5,6,6,7,7,8,8,9,9,10,10,11,11,12,12,13,13,14,14,15,15,16,16,17,17,18,18,19,19,20,20,21,21,22,22,23,23,24,24,25,25,26,26,27,27,28,28,29,29,30,30,31,31,32,32,33,33,34,34
kernel doubled(n: size, x: [T; n / 2 + 1], y: out [T; n]) {
    for i in 0..n { y[i] = x[i / 2]; }
}

// run: n=4 m=9 step=1.5 x=0..9 -> y=3,6,12,15
// run: n=4 m=6 step=1.5 -> NC_ERR_BOUNDS
// sweep consistent: m=3,40,900 step=0,0.25,1,1.75,3,-0.01
// sweep fast: m=3,40,900 step=0,0.25,1,1.75,3 x=1,2,3
kernel resampled(n: size, m: size, step: f32, x: [T; m], y: out [T; n]) {
    for i in 0..n {
        let at = ((i as f32) * step) as i32 + 1;
        y[i] = x[at] + x[at - 1] + x[at + 1];
    }
}

// run: n=3 x=255,0,130 table=0..256 -> y=255,0,130
kernel by_bytes(n: size, x: [u8; n], table: [T; 256], y: out [T; n]) {
    for i in 0..n { y[i] = table[x[i]]; }
}

// run: n=3 m=2 kind=1,0,1 table=5,6 -> y=6,5,6
// run: n=3 m=2 kind=1,2,1 -> NC_ERR_BOUNDS
// sweep: m=1,8,16,17,32,33,64,128,129 kind=0..m
kernel by_kind(n: size, m: size, kind: [i32; n], table: [T; m], y: out [T; n]) {
    for i in 0..n { y[i] = table[kind[i]]; }
}

// run: n=3 m=2 kind=1,7,0 table=5,6 -> y=6,0,5
// sweep: m=0,1,17,200 kind=0..30
kernel if_known(n: size, m: size, kind: [u8; n], table: [T; m], y: out [T; n]) {
    for i in 0..n { y[i] = if (kind[i] as i64) < m { table[kind[i]] } else { 0 }; }
}

// run: n=2 m=2 other=1,0 at=3,1,2,4,5,6 -> y=14,4
// sweep consistent: m=1,5,11,100 other=0..m
// sweep fast: m=1,5,11,100 other=0..m at=1,2,3
kernel records(n: size, m: size, other: [i32; n], at: [T; m, 3], y: out [T; n]) {
    for i in 0..n { y[i] = at[other[i], 2] * at[other[i], 0] - at[other[i], 1] * 2; }
}

// run: n=2 m=3 place=2,0 table=1,2,4,8 -> y=4,1
// run: n=2 m=3 place=3,0 -> NC_ERR_BOUNDS
// sweep: m=1,15,31,32,300 place=0..m
kernel slopes(n: size, m: size, place: [i32; n], table: [T; m + 1], y: out [T; n]) {
    for i in 0..n { y[i] = table[place[i] + 1] - table[place[i]]; }
}

// run: n=70 x=0*30,1..21,0*19,9 y=7*70 -> y=1..21,9,7*49 21
kernel kept(n: size, x: [T; n], y: mut [T; n]) -> i64 {
    let mut count = 0;
    for i in 0..n {
        if x[i] > 0 {
            y[count] = x[i];
            count += 1;
        }
    }
    count
}

// run: n=5 x=3,0,4,0,5 -> x=3,4,5,0,5 places=0,2,4,0,0 3
kernel kept_in_place(n: size, x: mut [T; n], places: mut [i32; n]) -> i64 {
    let mut count = 0;
    for i in 0..n {
        let element = x[i];
        if element == 0 { continue; }
        x[count] = element;
        places[count] = i as i32;
        count += 1;
    }
    count
}

// run: n=3 m=1 x=1,0,1 -> NC_ERR_BOUNDS
// run: n=3 m=2 x=1,0,2 -> y=1,2 ranks=0,1,1
// sweep: m=0,20,300
kernel kept_with_ranks(n: size, m: size, x: [T; n], y: mut [T; m], ranks: out [i64; n]) {
    let mut count = 0;
    for i in 0..n {
        ranks[i] = count;
        if x[i] > 0 {
            y[count] = x[i];
            count += 1;
        }
    }
}

// run: n=3 m=3 x=0.25,1.5,0.75 -> grid=1,1.5,0.5
// run: n=3 m=3 x=0,2,0 -> NC_ERR_BOUNDS
// sweep: m=5,90 x=0,0.25,1.5,3.75 grid=1,2
kernel deposited(n: size, m: size, x: [f64; n], grid: mut [f64; m]) {
    for p in 0..n {
        let i = x[p] as i32;
        let share = x[p] - i as f64;
        grid[i] += 1.0 - share;
        grid[i + 1] += share;
    }
}

// run: n=1 row=1 column=0 grid=0..18 -> y=15
// sweep consistent: row=0,1 column=0,1
// sweep fast: row=0,1 column=0,1 grid=1,2,3
kernel corners(n: size, row: [i32; n], column: [i32; n], grid: [T; 3, 3, 2], y: out [T; n]) {
    for p in 0..n {
        let (i, j) = (row[p], column[p]);
        y[p] = grid[i, j, 0] + grid[i, j + 1, 1] + grid[i + 1, j, 1] - grid[i + 1, j, 0] - grid[i, j, 1] + grid[i, j, 0];
    }
}
