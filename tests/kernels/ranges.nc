// Ranges, found or declared, drop paths and change no value. The sweeps also break the declared ones.
// models: all

// run: n=3 x=-1,0.25,1 -> y=-1,0.25,1
kernel idle_clamp(n: size, x: [f32; n] in -1.0..=1.0, y: out [f32; n]) {
    for i in 0..n { y[i] = clamp(x[i], -2.0, 2.0); }
}

// Nothing rests on this range.
// run: n=3 x=5,-7,NaN -> y=10,-14,NaN
kernel unused(n: size, x: [f32; n] in 0.0..=1.0, y: out [f32; n]) {
    y[..] = x * 2.0;
}

// run: n=4 index=3,0,1,3 table=10,11,12,13 -> y=13,10,11,13
// sweep: index=0..5
kernel gather(n: size, index: [i32; n] in 0..4, table: [i32; 4], y: out [i32; n]) {
    for i in 0..n { y[i] = table[index[i]]; }
}

// A NaN passes through the clamp, and the cast makes it 0.
// run: n=4 x=NaN,-5,2.5,inf table=10,11,12,13 -> y=10,10,12,13
kernel clamped_index(n: size, x: [f32; n], table: [i32; 4], y: out [i32; n]) {
    for i in 0..n { y[i] = table[min(max(abs(x[i]) as i32, 0), 3) * (x[i] > 0.0) as i32]; }
}

// -0 is in the range, and `abs` and `max` must still turn it into +0.
// run consistent: n=2 x=-0.0,0.5 -> y=0,0x3f000000 z=0,0x3f000000
// sweep: none
kernel negative_zero(n: size, x: [f32; n] in 0.0..=1.0, y: out [u32; n], z: out [u32; n]) {
    for i in 0..n { y[i] = to_bits(abs(x[i])); z[i] = to_bits(max(x[i], 0.0)); }
}

// A square is never negative, but it may be a NaN, which is neither below 0 nor at least 0.
// run: n=3 x=-2,NaN,0 -> y=2,0,2
kernel squares(n: size, x: [f64; n], y: out [i32; n]) {
    for i in 0..n { let s = x[i] * x[i]; y[i] = if s < 0.0 { 1 } else if s >= 0.0 { 2 } else { 0 }; }
}

// The range of a carried value is not that of its first few iterations.
// run: n=9 -> 100
// run: n=3 -> 8
kernel doubling(n: size) -> f32 {
    let mut s = 1f32;
    for i in 0..n { s *= 2.0; }
    min(s, 100.0)
}

struct Cell { level: f32 in 0.0..=1.0, rest: f32 }

fn limited<N>(v: [f32; N] in -8.0..=8.0) -> [f32; N] { clamp(v, -9.0, 9.0) }

// run: n=2 cells=0.5,1,1,2 x=1,-2,3 -> y=1,-2,3 4.5
kernel everywhere(n: size, cells: mut [Cell; n], x: [f32; 3], y: out [f32; 3]) -> f32 {
    y[..] = limited(x * 1.0);
    let mut top: f32 in 0.0..=50.0 = 0.0;
    for i in 0..n {
        let rest: f32 in 1.0.. = cells[i].rest;
        top = min(top, 60.0) + clamp(cells[i].level, -1.0, 2.0) + max(rest, 0.5);
    }
    top
}
