// The school formula loses its digits when b is large, and gives NaN when there is no real root. To find the lines:
//
//     nc run examples/quadratic.nc a=1,1,1 b=3,1e7,1 c=2,1,1 --fp-check

/// The greater root of each a x² + b x + c, for a > 0.
kernel quadratic(n: size, a: [f64; n], b: [f64; n], c: [f64; n], root: out [f64; n]) {
    for i in 0..n {
        let d = sqrt(b[i] * b[i] - 4.0 * a[i] * c[i]);
        root[i] = (d - b[i]) / (2.0 * a[i]);
    }
}
