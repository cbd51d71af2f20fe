// Long loop bodies, whose iterations are overlapped, and blocks that are too wide for the registers.

use std::{fft, wht};

// run: m=1 x=1,0*63 -> y=1*64
kernel real_rows(m: size, x: [f32; m, 64], y: out [f32; m, 64]) {
    for i in 0..m { y[i] = wht(x[i]); }
}

kernel rows(m: size, x: [c32; m, 16], y: out [c32; m, 16]) {
    for i in 0..m { y[i] = fft(x[i]); }
}

kernel rows_in_place(m: size, v: mut [c32; m, 16]) {
    for i in 0..m { v[i] = fft(v[i]); }
}

/// Each row needs the one before it, so no stage may run ahead.
kernel rows_in_turn(m: size, v: mut [f32; m, 32]) {
    for i in 1..m { v[i] = wht(v[i - 1]) * 0.125; }
}

// run: x=1,0*255 -> y=1*256
kernel wide(x: [f32; 256], y: out [f32; 256]) { y[..] = wht(x); }

fn scrambled<N>(x: u32) -> u32 {
    if N == 0 { x } else { scrambled::<N - 1>((x ^ (x >> 7)) * 40503 + 1) }
}

kernel chain(n: size, x: [u32; n], y: out [u32; n]) {
    for i in 0..n { y[i] = scrambled::<12>(x[i]); }
}

kernel chain_with_total(n: size, x: mut [u32; n], total: out u32) {
    total = 0;
    for i in 0..n {
        x[i] = scrambled::<12>(x[i]) + (i as u32);
        total += x[i];
    }
}
