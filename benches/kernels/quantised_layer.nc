// group: batch3
// sizes: batch=4 outputs=30 inputs=100; batch=32 outputs=256 inputs=512
// tolerance: 0

/// A dense layer on bytes, with a rounding shift back to them.
kernel quantised_layer(batch: size, outputs: size, inputs: size, x: [u8; batch, inputs], w: [i8; outputs, inputs],
                       bias: [i32; outputs], y: out [u8; batch, outputs]) {
    for b in 0..batch, o in 0..outputs {
        let mut s = bias[o];
        for k in 0..inputs { s += (x[b, k] as i32) * (w[o, k] as i32); }
        y[b, o] = clamp((s + 512) >> 10, 0, 255) as u8;
    }
}
