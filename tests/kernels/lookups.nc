// Constant tables of every length, which are looked up in registers while that beats a gather.
// types: u8 i16 f32 u32 f64 f16

type T = u8;

// No two neighbours are alike, and every byte of a float counts.
fn entry<N>(index: i64) -> T {
    const TABLE = [for k in 0..N { ((k * 167 + 13) % 256) as T * (1.01 as T) + (k / 256) as T }];
    TABLE[index]
}

// run u8 i16 u32: n=3 x=0,1,255 -> y=13,180,180,13,180,2,13,180,158,13,180,214
// sweep: x=0..256
kernel short(n: size, x: [u8; n], y: out [T; 4, n]) {
    for i in 0..n {
        y[0, i] = entry::<2>((x[i] & 1) as i64);
        y[1, i] = entry::<4>((x[i] & 3) as i64);
        y[2, i] = entry::<8>((x[i] & 7) as i64);
        y[3, i] = entry::<16>((x[i] & 15) as i64);
    }
}

// sweep: x=0..100000
kernel long(n: size, x: [u32; n], y: out [T; 4, n]) {
    for i in 0..n {
        y[0, i] = entry::<32>((x[i] & 31) as i64);
        y[1, i] = entry::<64>((x[i] & 63) as i64);
        y[2, i] = entry::<128>((x[i] & 127) as i64);
        y[3, i] = entry::<256>((x[i] >> 3 & 255) as i64);
    }
}

// A mask that does more than keep the index in bounds has to stay.
// sweep: x=0..256
kernel other_indices(n: size, x: [u64; n], y: out [T; 3, n]) {
    for i in 0..n {
        y[0, i] = entry::<32>((x[i] & 21) as i64);
        y[1, i] = entry::<11>((x[i] & 7) as i64 + 3);
        y[2, i] = entry::<300>(299 - (x[i] & 255) as i64);
    }
}

// run: n=40 x=0*39,6 -> NC_ERR_BOUNDS
// sweep: x=-300..6
kernel guarded(n: size, x: [i32; n], y: out [T; n]) {
    for i in 0..n { y[i] = if x[i] >= 0 { entry::<6>(x[i] as i64) } else { 1 }; }
}

const GRID: [T; 3, 4] = [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]];

// run: n=2 x=1,2 -> y=6,11,10,11,8,12,7,8
// sweep: x=0..3
kernel rows_and_columns(n: size, x: [u16; n], y: out [T; 4, n]) {
    for i in 0..n {
        y[0, i] = GRID[x[i], x[i]];
        y[1, i] = GRID[2, x[i]];
        y[2, i] = GRID[x[i], 3];
        y[3, i] = GRID[1, 1..][x[i]];
    }
}
