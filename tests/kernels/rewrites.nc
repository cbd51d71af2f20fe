// The special values that the rewrites of `fast` must keep, and the rules that ranges prove.
// models: fast=2
// types: f32 f64
type T = f32;

// run: n=19 x=-0.0*6,-inf*6,4*6,NaN -> root=0*6,inf*6,2*6,NaN square=0*6,inf*6,16*6,NaN inverse=-inf*6,-0.0*6,0.25*6,NaN
// sweep: x=1..9
kernel small_powers(n: size, x: [T; n], root: out [T; n], square: out [T; n], inverse: out [T; n]) {
    for i in 0..n { (root[i], square[i], inverse[i]) = (pow(x[i], 0.5), pow(x[i], 2), pow(x[i], -1)); }
}

// run: n=19 x=0*6,inf*6,-1*6,NaN m=2*19 -> y=inf*6,0*6,NaN*7
// sweep: x=1..9
kernel inverse_square_law(n: size, x: [T; n], m: [T; n], y: out [T; n]) {
    y[..] = m / (x * sqrt(x));
}

// run: n=19 x=0*6,inf*6,-inf*6,-1 -> y=0*6,inf*6,NaN*7
// sweep: x=0..9
kernel root(n: size, x: [T; n], y: out [T; n]) {
    y[..] = sqrt(x);
}

// run: n=19 x=1*9,0*9,-1 d=0 -> y=inf*9,NaN*9,-inf
// run: n=19 x=1*18,inf d=inf -> y=0*18,NaN
// run: n=19 x=0x3*19 d=0x4 -> y=0.75*19
// sweep: d=1..9
kernel invariant_divisor(n: size, x: [T; n], d: T, y: out [T; n]) {
    y[..] = x / d;
}

// run: x=3 y=2 -> 3
// sweep: none
kernel contradiction(x: T, y: T) -> T {
    if (x - x) / (x - x) > 5 { return 0; }
    y + 1
}

// run fast=2 fast: n=19 x=NaN*9,inf*9,1 -> kind=1*9,2*9,4
// sweep: none
kernel classes(n: size, x: [T; n], kind: out [i32; n]) {
    for i in 0..n { kind[i] = is_nan(x[i]) as i32 + 2 * (is_inf(x[i]) as i32) + 4 * (is_finite(x[i]) as i32); }
}

// run: n=3 k=1,-2,0 -> y=2,3,1
kernel proved(n: size, k: [i8; n], y: out [T; n]) {
    for i in 0..n {
        let x = k[i] as T;
        let positive = abs(x) + 1;
        y[i] = positive / positive + (x - x) + positive * 0 + sqrt(x * x) + 0;
    }
}

kernel greatest(n: size, x: [T; n], w: [T; n]) -> T {
    let mut best: T = -100;
    for i in 0..n { best = max(best, min(x[i], w[i])); }
    best
}
