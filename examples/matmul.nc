// nc run examples/matmul.nc 'a=[[1,2],[3,4]]' 'b=[[5,6],[7,8]]'

/// The matrix product c = a b.
kernel matmul(m: size, k: size, n: size, a: [f64; m, k], b: [f64; k, n], c: out [f64; m, n]) {
    for i in 0..m {
        c[i] = 0.0;
        for p in 0..k {
            c[i] += a[i, p] * b[p];
        }
    }
}
