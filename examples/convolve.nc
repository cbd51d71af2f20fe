use std::{fft, ifft};

const N = 8;

/// Replaces each of m rows by its circular convolution with h.
kernel convolve(m: size, h: [f32; N], rows: mut [f32; m, N]) {
    let response = fft(h as c32);
    for i in 0..m { rows[i] = ifft(fft(rows[i] as c32) * response).re; }
}

// nc explain examples/convolve.nc
