// group: nest
// sizes: m=59 n=45; m=701 n=500
// tolerance: 1e-5

/// Multiplies x by a matrix in row-major order.
kernel row_products(m: size, n: size, a: [f32; m, n], x: [f32; n], y: out [f32; m]) {
    for i in 0..m { y[i] = sum(a[i] * x); }
}
