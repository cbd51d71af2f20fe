// group: mixed
// sizes: n=2001; n=100003
// tolerance: 0

/// How far each element of x lies below the highest up to it.
kernel drawdown(n: size, x: [f32; n], y: out [f32; n]) {
    let mut peak: f32 = -2.0;
    for i in 0..n {
        if x[i] > peak { peak = x[i]; }
        y[i] = peak - x[i];
    }
}
