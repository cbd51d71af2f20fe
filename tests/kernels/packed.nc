// Straight-line code on small arrays, which is packed into vectors. One call of each is a whole test.
// types: f32 f64 i16
type T = f32;

fn hadamard<N>(v: [T; N]) -> [T; N] {
    if N == 1 { v } else {
        let (a, b) = (v[..N / 2], v[N / 2..]);
        concat(hadamard(a + b), hadamard(a - b))
    }
}

// run: x=1,0*31 -> y=1*32
// run: x=1*32 -> y=32,0*31
kernel network(x: [T; 32], y: out [T; 32]) { y[..] = hadamard(x); }

// run: v=1,2,3,4,5,6,7,8 -> v=36,-4,-8,0,-16,0,0,0
kernel in_place(v: mut [T; 8]) { v[..] = hadamard(v); }

fn merge<N>(v: [T; N]) -> [T; N] {
    if N == 1 { v } else {
        let (a, b) = (v[..N / 2], v[N / 2..]);
        concat(merge(min(a, b)), merge(max(a, b)))
    }
}

fn sorted<N>(v: [T; N]) -> [T; N] {
    if N == 1 { v } else { merge(concat(sorted(v[..N / 2]), reverse(sorted(v[N / 2..])))) }
}

// run: x=9,3,15,0,7,12,1,14,5,10,2,13,8,4,11,6 -> y=0..16
kernel sorting(x: [T; 16], y: out [T; 16]) { y[..] = sorted(x); }

// run: a=1,2,3,4 b=5,6,7,8 -> c=-60,12,30,24
kernel quaternion(a: [T; 4], b: [T; 4], c: out [T; 4]) {
    c[0] = a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3];
    c[1] = a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2];
    c[2] = a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1];
    c[3] = a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0];
}

// run: a=0..16 b=0,1,0,0,0,0,1,0,0,0,0,1,1,0,0,0 -> c=3,0,1,2,7,4,5,6,11,8,9,10,15,12,13,14
kernel product(a: [T; 4, 4], b: [T; 4, 4], c: out [T; 4, 4]) {
    for i in 0..4, j in 0..4 { c[i, j] = sum(a[i] * b[.., j]); }
}

// Lanes of every kind in one vector: copied, negated, scaled, constant and from a scalar.
// run: k=3 x=1..9 -> y=8,-7,18,5,3,25,7
kernel odd_lanes(k: T, x: [T; 8], y: out [T; 7]) {
    y[..] = [x[7], -x[6], k * x[5], 5, k, 2 * x[1] + k * x[6], x[2] + x[3]];
}

// Each load must see the stores before it, and none after.
// run: i=1 j=2 v=1..9 -> v=1,4,6,8,10,11,13,8
// sweep: i=0,1,2 j=0,1,2
kernel ordered(i: size, j: size, v: mut [T; 8]) where i <= 4 && j <= 3 {
    v[i..i + 4] = 2 * v[i..i + 4];
    v[j + 3..j + 5] = v[j + 1..j + 3] + 3;
}

// Its outputs end at different depths, two of them with a scaling.
fn uneven(x: [T; 4]) -> [T; 4] {
    let (s, d) = (x[..2] + reverse(x[2..]), x[..2] - reverse(x[2..]));
    [(s[0] + s[1]) * 2, d[0] * 3 + d[1], (s[0] - s[1]) * 2, d[0] - d[1] * 3]
}

// run: x=1,0*15 -> y=4,6,4,2,6,9,6,3,4,6,4,2,2,3,2,1
kernel two_passes(x: [T; 4, 4], y: out [T; 4, 4]) {
    let rows = [for i in 0..4 { uneven(x[i]) }];
    y[..] = transpose([for j in 0..4 { uneven(rows[.., j]) }]);
}

// Unlike `min` and `max`, a swap keeps NaNs and the order of zeros.
// run: v=8,3,5,1,7,2,6,4 -> v=5,1,7,2,6,3,8,4
kernel swaps(v: mut [T; 8]) {
    for stage in 0..2, k in 0..8 {
        let partner = k ^ (4 >> stage);
        if k < partner && v[partner] < v[k] { (v[k], v[partner]) = (v[partner], v[k]); }
    }
}
