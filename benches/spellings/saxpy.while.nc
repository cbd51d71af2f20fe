kernel saxpy(n: size, a: f32, x: [f32; n], y: mut [f32; n]) {
    let mut i = 0;
    while i < n {
        y[i] = y[i] + a * x[i];
        i += 1;
    }
}
