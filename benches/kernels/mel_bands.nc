// group: batch5
// sizes: frames=8 bins=129 bands=20; frames=100 bins=513 bands=80
// fill: weight=0..1
// tolerance: 1e-05

/// The logarithm of the power in each band of a spectrogram.
kernel mel_bands(frames: size, bins: size, bands: size, spectrum: [c32; frames, bins], weight: [f32; bands, bins],
                 y: out [f32; frames, bands]) {
    for t in 0..frames, b in 0..bands {
        let mut power = 1e-6;
        for k in 0..bins {
            let z = spectrum[t, k];
            power += weight[b, k] * (z.re * z.re + z.im * z.im);
        }
        y[t, b] = log(power);
    }
}
