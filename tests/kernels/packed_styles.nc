// Transforms whose twiddles are inexact, whose inputs are partly zero, or whose results are not simply stored.
use std::{bit_reverse, fft};

// The cosine of a right angle is not quite zero here.
// run: y=2,3,0*14 -> y=2,3,2,3,2,3,2,3,2,3,2,3,2,3,2,3
kernel radians(y: mut [c32; 8]) {
    y[..] = bit_reverse(y);
    for stage in 0..3 {
        let half = 1 << stage;
        for start in 0..8 step 2 * half, k in 0..half {
            let angle = -PI * (k as f64) / (half as f64);
            let (u, v) = (y[start + k], y[start + half + k] * complex(cos(angle) as f32, sin(angle) as f32));
            y[start + k] = u + v;
            y[start + half + k] = u - v;
        }
    }
}

// run: x=1*16 -> y=16,0*31
kernel real_input(x: [f32; 16], y: out [c32; 16]) { y[..] = fft(x as c32); }

// run: x=0,3,0*6 -> y=9*8
kernel padded_power(x: [c64; 4], y: out [f64; 8]) {
    let zeros: [c64; 4] = 0;
    let s = fft(concat(x, zeros));
    y[..] = s.re * s.re + s.im * s.im;
}

// run: m=2 x=2,0*7,1*8 y=1*5 -> y=69,5*4
// sweep: m=0,1,2,9
kernel periodogram(m: size, x: [f32; m, 8], y: mut [f32; 5]) {
    for i in 0..m {
        let s = fft(x[i] as c32)[..5];
        y[..] += s.re * s.re + s.im * s.im;
    }
}

// Each column keeps its order, so the ones in the first are lost. The count is carried beside the vectors.
// run: m=3 x=16777216,1,2,3,1,1,2,3,1,1,2,3 sums=0*4 -> sums=16777216,3,6,9 running=16777216,1,2,3,16777216,2,4,6,16777216,3,6,9 count=3
// sweep: m=0,1,2,9
#[fp_model(consistent)]
kernel columns(m: size, x: [f32; m, 4], sums: mut [f32; 4], running: out [f32; m, 4], count: out [i32; 1]) {
    count[0] = 0;
    for i in 0..m {
        sums[..] += x[i];
        running[i] = sums;
        count[0] += 1;
    }
}

// run: x=1,2,0*14 -> y=40
kernel energy(x: [c32; 8], y: out [f32; 1]) {
    let s = fft(x);
    y[0] = sum(s.re * s.re + s.im * s.im);
}

// Two trees end together, and a store of neighbours does not take them.
// run: x=1*15,-3 -> y=24,0,144
kernel two_totals(x: [f32; 16], y: out [f32; 3]) {
    let (squares, cubes) = (sum(x * x), sum(x * x * x));
    y[0] = squares;
    y[2] = cubes * cubes;
}
