// group: batch1
// sizes: n=1000; n=100003
// fill: x=-5..5
// tolerance: 1e-5

/// The Gaussian error linear unit, in its usual approximation.
kernel gelu(n: size, x: [f32; n], y: out [f32; n]) {
    y[..] = 0.5 * x * (1.0 + tanh(0.7978846 * (x + 0.044715 * x * x * x)));
}
