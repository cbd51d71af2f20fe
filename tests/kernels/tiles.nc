// Nests with accesses along both loops, which run in tiles, and some like them that may not.
// types: u8 i16 f32 f64
type T = f32;

// run: m=2 n=3 a=1..7 -> b=1,4,2,5,3,6
// sweep: m=1,3,4,7,16,19,29,70 n=0,2,5,8,17,23,45
kernel plain(m: size, n: size, a: [T; m, n], b: out [T; n, m]) {
    for i in 0..m, j in 0..n { b[j, i] = a[i, j]; }
}

// Overlapping tiles would add twice.
// run: m=2 n=2 s=2 a=1..5 b=1*4 -> b=3,7,5,9
// sweep: m=3,13,16,35 n=3,8,21,33
kernel accumulate(m: size, n: size, s: T, a: [T; m, n], b: mut [T; n, m]) {
    for j in 0..n, i in 0..m { b[j, i] += s * a[i, j]; }
}

// run: m=2 n=3 a=1..7 -> b=4,1,5,2,6,3
// sweep: m=3,13,16,35 n=3,8,21,33
kernel quarter_turn(m: size, n: size, a: [T; m, n], b: out [T; n, m]) {
    for i in 0..m, j in 0..n { b[j, m - 1 - i] = a[i, j]; }
}

// sweep: none
// run: n=3 a=1..10 -> a=1,4,7,2,5,8,3,6,9
kernel in_place(n: size, a: mut [T; n, n]) {
    for i in 0..n, j in 0..i { (a[i, j], a[j, i]) = (a[j, i], a[i, j]); }
}
