// group: nest
// sizes: inputs=8 outputs=12 m=12 n=28; inputs=32 outputs=48 m=56 n=56
// tolerance: 2e-5

/// A 3 by 3 convolution layer with a bias and a rectifier. Each channel is a plane.
kernel layer(inputs: size, outputs: size, m: size, n: size, x: [f32; inputs, m + 2, n + 2],
             w: [f32; outputs, inputs, 3, 3], bias: [f32; outputs], y: out [f32; outputs, m, n]) {
    for o in 0..outputs, i in 0..m, j in 0..n {
        let mut s = bias[o];
        for c in 0..inputs, u in 0..3, v in 0..3 { s += w[o, c, u, v] * x[c, i + u, j + v]; }
        y[o, i, j] = max(s, 0.0);
    }
}
