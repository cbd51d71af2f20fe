// Loops whose elements differ in width.

// run: n=2 rgb=255,255,255,10,20,30 -> y=255,18
kernel gray(n: size, rgb: [u8; n, 3], y: out [u8; n]) {
    for i in 0..n {
        y[i] = ((77 * rgb[i, 0] as u16 + 150 * rgb[i, 1] as u16 + 29 * rgb[i, 2] as u16) >> 8) as u8;
    }
}

// run: n=2 x=-32768,-32768 y=-32768,1 -> 1073709056
kernel widening_dot(n: size, x: [i16; n], y: [i16; n]) -> i32 {
    sum((x as i32) * (y as i32))
}

// run: n=300 x=255*300 -> 76500
kernel byte_total(n: size, x: [u8; n]) -> u64 {
    sum(x as u64)
}

// run: n=3 x=0.5,-1,2 -> y=127,0,255
kernel quantise(n: size, x: [f32; n], y: out [u8; n]) {
    y[..] = (x * 255.0) as u8;
}

// run: n=2 x=16777216,1 -> 16777217
kernel double_total(n: size, x: [f32; n]) -> f64 {
    sum(x as f64)
}

// run: n=2 keep=0,1 x=1.5,2.5 y=7,7 -> y=7,2.5
kernel narrow_mask(n: size, keep: [bool; n], x: [f64; n], y: mut [f64; n]) {
    for i in 0..n {
        if keep[i] { y[i] = x[i]; }
    }
}

// run: n=2 x=-1,1 a=1,2 b=3,4 -> y=1,4
kernel wide_mask(n: size, x: [f64; n], a: [i8; n], b: [i8; n], y: out [i8; n]) {
    y[..] = select(x < 0.0, a, b);
}

// run: n=2 a=10,200 b=20,255 -> mean=15,228 65
kernel blend_and_distance(n: size, a: [u8; n], b: [u8; n], mean: out [u8; n]) -> u32 {
    let mut distance: u32 = 0;
    for i in 0..n {
        mean[i] = ((a[i] as u16 + b[i] as u16 + 1) / 2) as u8;
        distance += abs_diff(a[i], b[i]) as u32;
    }
    distance
}

// run: n=1 x=32767*4 h=32767*4 -> y=-8
// run: n=2 x=100,200,300,400,500 h=16384,0,0,16384 -> y=250,350
kernel fixed_point_filter(n: size, x: [i16; n + 3], h: [i16; 4], y: out [i16; n]) {
    for i in 0..n {
        y[i] = clamp(sum((x[i..i + 4] as i32) * (h as i32)) >> 15, -32768, 32767) as i16;
    }
}
