// group: batch6
// sizes: n=1001; n=100003
// tolerance: 1e-05

/// Recovers frequency modulation, as the angle from each sample to the next.
kernel demodulate(n: size, z: [c32; n + 1], y: out [f32; n]) {
    for i in 0..n {
        let turn = z[i + 1] * conj(z[i]);
        y[i] = atan2(turn.im, turn.re);
    }
}
