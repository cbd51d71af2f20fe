// group: nest
// sizes: inputs=8 outputs=24 m=12 n=14 r=3; inputs=32 outputs=64 m=28 n=28 r=5
// tolerance: 2e-5

/// An r by r convolution layer, with the channels of each pixel side by side.
kernel pixel_layer(inputs: size, outputs: size, m: size, n: size, r: size, x: [f32; m + r, n + r, inputs],
                   w: [f32; r, r, inputs, outputs], y: out [f32; m, n, outputs]) {
    y[..] = 0;
    for i in 0..m, j in 0..n, u in 0..r, v in 0..r, c in 0..inputs, o in 0..outputs {
        y[i, j, o] += x[i + u, j + v, c] * w[u, v, c, o];
    }
}
