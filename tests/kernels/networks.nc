// Networks of `min` and `max`, which pick by single comparisons unless an input is a NaN or -0.
// types: f32 f64
type T = f32;

fn merge<N>(v: [T; N]) -> [T; N] {
    if N == 1 { v } else {
        let (a, b) = (v[..N / 2], v[N / 2..]);
        concat(merge(min(a, b)), merge(max(a, b)))
    }
}

fn sorted<N>(v: [T; N]) -> [T; N] {
    if N == 1 { v } else { merge(concat(sorted(v[..N / 2]), reverse(sorted(v[N / 2..])))) }
}

// run: n=1 x=3,1,2,7,0,5,4,6 -> y=0..8
// run consistent: n=1 x=0,-0.0,0,-0.0,1,-1,0,-0.0 -> y=-1,-0.0*3,0*3,1
// run consistent: n=1 x=3,1,2,7,0,5,4,NaN -> y=NaN*8
// run fast: n=1 x=NaN,1,2,7,0,5,4,6 -> y=NaN*8
kernel sort_rows(n: size, x: [T; n, 8], y: out [T; n, 8]) {
    for i in 0..n { y[i] = sorted(x[i]); }
}

// Small whole numbers keep most strips off the rare path.
// sweep: x=1..50
kernel long_rows(n: size, x: mut [T; n, 17]) {
    #[must_vectorize]
    for i in 0..n { x[i, 1..] = sorted(x[i, 1..]); }
}

// The second network's inputs come from the first, and one of them is a NaN that no input was.
// run consistent: x=1..8,inf -> y=NaN*8 inf
kernel one_after_another(x: [T; 8], y: out [T; 8]) -> T {
    let first = sorted(x);
    y[..] = sorted(first - first[7]);
    first[7]
}

// run: n=1 x=9,1,8,2,7,3,6,4 -> 6
kernel highest_median(n: size, x: [T; n + 7]) -> T {
    let mut best: T = 0;
    for i in 0..n { best = max(best, sorted(x[i..i + 8])[4]); }
    best
}
