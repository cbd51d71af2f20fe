kernel transpose(m: size, n: size, a: [f32; m, n], b: out [f32; n, m]) {
    for j in 0..n { b[j] = a[.., j]; }
}
