// group: batch6
// sizes: n=205 tones=8; n=4000 tones=88
// fill: twice_cosine=-1.9..1.9
// tolerance: 0.001

/// The power of a sound at each of some frequencies, given twice their cosines.
kernel goertzel(n: size, tones: size, x: [f32; n], twice_cosine: [f32; tones], power: out [f32; tones]) {
    for k in 0..tones {
        let (mut last, mut before) = (0.0, 0.0);
        for i in 0..n { (last, before) = (x[i] + twice_cosine[k] * last - before, last); }
        power[k] = last * last + before * before - twice_cosine[k] * last * before;
    }
}
