// The order of `sum` is permanent: element k joins partial sum k mod 32 (16 for `f64`, 64 for `f16` and
// `bf16`), and those meet by halving. In each call,
// a different order would lose or keep the ones next to a large value.

// (x0 + x2) + x1
// run consistent: n=3 x=16777216,1,-16777216 -> 1
// (x0 + x2) + (x1 + x3)
// run consistent: n=4 x=16777216,1,1,1 -> 16777218
// Element 32 joins element 0 before element 16 does.
// run consistent: n=33 x=16777216,0*15,1,0*15,-16777216 -> 1
// run consistent: n=65 x=16777216,0*31,1,0*31,-16777216 -> 0
// Missing elements add nothing, not even +0.
// run consistent: n=5 x=-0.0*5 -> -0.0
// run: n=0 -> 0
kernel single(n: size, x: [f32; n]) -> f32 {
    sum(x)
}

// run consistent: n=17 x=9007199254740992,0*7,1,0*7,-9007199254740992 -> 1
// run consistent: n=33 x=9007199254740992,0*15,1,0*15,-9007199254740992 -> 0
kernel double_precision(n: size, x: [f64; n]) -> f64 {
    sum(x)
}

// run consistent: n=65 x=2048,0*31,1,0*31,-2048 y=256,0*31,1,0*31,-256 -> 1 1
// run consistent: n=129 x=2048,0*63,1,0*63,-2048 y=256,0*63,1,0*63,-256 -> 0 0
// sweep consistent:
// sweep fast: x=1,-1,2 y=1,-1 n=0..200
kernel half_precision(n: size, x: [f16; n], y: [bf16; n]) -> (f16, bf16) {
    (sum(x), sum(y))
}

// A count that is known at compile time gives the same order.
// run consistent: x=16777216,1,-16777216 y=16777216,0*15,1,0*15,-16777216 z=1*1000 -> 1 1 1000
kernel fixed(x: [f32; 3], y: [f32; 33], z: [f32; 1000]) -> (f32, f32, f32) {
    (sum(x), sum(y), sum(z))
}

// So do rows that end in the middle of a round of partial sums.
// run consistent: m=3 n=11 x=16777216,0*15,1,0*15,-16777216 -> 1
// sweep: m=0,1,2,7 n=0..40
kernel matrix(m: size, n: size, x: [f32; m, n]) -> f32 {
    sum(x)
}

// run consistent: m=3 n=11 x=16777216,0*10,9,0*5,1,0*5,9,0*10,-16777216,9 -> 1
// sweep: m=0,1,2,7 n=0..40
kernel block(m: size, n: size, x: [f32; m, n + 1]) -> f32 {
    sum(x[.., ..n])
}

// run consistent: m=2 n=3 x=16777216,1,-16777216,1,2,3 -> y=1,6
// sweep: m=0,1,17 n=0..40
kernel rows(m: size, n: size, x: [f32; m, n], y: out [f32; m]) {
    for i in 0..m { y[i] = sum(x[i]); }
}

// A loop keeps its written order.
// run consistent: n=3 x=16777216,1,-16777216 -> 0
kernel in_written_order(n: size, x: [f32; n]) -> f32 {
    let mut total: f32 = 0.0;
    for i in 0..n { total += x[i]; }
    total
}

// run consistent: n=1001 x=16777216,1*1000 -> 16778216
kernel compensated(n: size, x: [f32; n]) -> f32 {
    let (mut total, mut lost) = (0.0f32, 0.0f32);
    for i in 0..n {
        let term = x[i] - lost;
        let next = total + term;
        lost = (next - total) - term;
        total = next;
    }
    total
}
