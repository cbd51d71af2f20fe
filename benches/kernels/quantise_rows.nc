// group: batch4
// sizes: m=20 n=100; m=128 n=768
// tolerance: 0.01

/// Scales each row to fill a signed byte.
kernel quantise_rows(m: size, n: size, x: [f32; m, n], y: out [i8; m, n], scale: out [f32; m]) {
    for i in 0..m {
        scale[i] = maximum(abs(x[i])) / 127.0;
        y[i] = round_even(x[i] / scale[i]) as i8;
    }
}
