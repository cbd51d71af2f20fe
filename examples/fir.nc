// nc run examples/fir.nc x=1,2,4,8,16,32 h=0.25,0.5,0.25

/// The length of the filter. `-D TAPS=16` overrides it.
const TAPS = 3;

/// A finite impulse response filter: each output is a weighted sum of a window of the input.
kernel fir(n: size, x: [f32; n + TAPS - 1], h: [f32; TAPS], y: out [f32; n]) {
    for i in 0..n {
        y[i] = sum(x[i..i + TAPS] * h);
    }
}
