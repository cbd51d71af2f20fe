// group: probes
// sizes: m=20 n=100; m=128 n=768
// tolerance: 0

kernel row_maxima(m: size, n: size, x: [f32; m, n], y: out [f32; m]) {
    for i in 0..m { y[i] = maximum(x[i]); }
}
