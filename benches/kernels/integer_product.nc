// group: nest
// sizes: m=42 n=50 k=37; m=300 n=310 k=290
// fill: a=-1000..1000 b=-1000..1000
// tolerance: 0

/// The product of two matrices of 16-bit integers, in 32 bits.
kernel integer_product(m: size, n: size, k: size, a: [i16; m, k], b: [i16; k, n], c: out [i32; m, n]) {
    for i in 0..m, j in 0..n { c[i, j] = sum((a[i] as i32) * (b[.., j] as i32)); }
}
