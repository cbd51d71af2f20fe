// nc bench examples/softmax.nc --models consistent,fast --time 20ms
// nc tune examples/softmax.nc --fp-model fast --evaluations 3

/// Each row, as shares that add up to 1.
#[bench(m = 20, n = 500, x = -5..5)]
kernel softmax(m: size, n: size, x: [f32; m, n], y: out [f32; m, n]) where n >= 1 {
    for i in 0..m {
        let e = exp(x[i] - maximum(x[i]));
        y[i] = e / sum(e);
    }
}
