// group: batch1
// sizes: tracks=6 n=256; tracks=24 n=4801
// tolerance: 1e-4

/// Mixes mono tracks to interleaved stereo, with a soft limiter.
kernel mixdown(tracks: size, n: size, x: [f32; tracks, n], gain: [f32; tracks, 2], y: out [f32; n, 2]) {
    for i in 0..n {
        let (mut left, mut right) = (0.0, 0.0);
        for t in 0..tracks {
            left += gain[t, 0] * x[t, i];
            right += gain[t, 1] * x[t, i];
        }
        y[i, 0] = left / (1.0 + abs(left));
        y[i, 1] = right / (1.0 + abs(right));
    }
}
