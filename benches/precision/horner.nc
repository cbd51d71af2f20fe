// sizes: n=20000

const DEGREE = 7;

/// A polynomial whose coefficients are given at run time.
#[retype]
kernel horner(n: size, c: [f64; DEGREE + 1] in -1.0..=1.0, x: [f64; n] in -0.9..=0.9,
              y: out [f64; n] within abs 0.011) {
    for i in 0..n {
        let mut p = c[DEGREE];
        for k in rev(0..DEGREE) { p = p * x[i] + c[k]; }
        y[i] = p;
    }
}
