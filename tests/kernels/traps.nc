// Faults that other compilers have shipped. Lengths of 19 put each case in a body lane and in a tail lane.

// run: n=19 a=NaN*19 b=1*19 -> low=NaN*19 high=NaN*19
// run: n=19 a=1*19 b=NaN*19 -> low=NaN*19 high=NaN*19
// run: n=19 a=-0.0*19 b=0*19 -> low=-0.0*19 high=0*19
// run: n=19 a=0*19 b=-0.0*19 -> low=-0.0*19 high=0*19
kernel min_and_max(n: size, a: [f32; n], b: [f32; n], low: out [f32; n], high: out [f32; n]) {
    for i in 0..n { (low[i], high[i]) = (min(a[i], b[i]), max(a[i], b[i])); }
}

// run: n=19 x=NaN*19 -> above=0*19 not_below=1*19 nan=1*19
kernel nan_compares(n: size, x: [f64; n], above: out [bool; n], not_below: out [bool; n], nan: out [bool; n]) {
    for i in 0..n { (above[i], not_below[i], nan[i]) = (x[i] > 1.0, !(x[i] <= 1.0), is_nan(x[i])); }
}

// run: x=NaN -> 2
kernel nan_branches(x: f32) -> i32 {
    if x > 1.0 { return 1; }
    if !(x <= 1.0) { return 2; }
    3
}

// run consistent: n=1 z=0.4713259,0.14339028 -> y=0
kernel exact_zero(n: size, z: [c32; n], y: out [f32; n]) {
    y[..] = (z * conj(z)).im;
}

// run consistent: n=19 x=3*19 -> y=0x3c40c0c1*19
kernel division_by_a_constant(n: size, x: [f32; n], y: out [f32; n]) {
    y[..] = x / 255;
}

// run: n=19 x=0*9,inf*9,0 -> y=inf*9,0*9,inf
kernel reciprocal_root(n: size, x: [f32; n], y: out [f32; n]) {
    y[..] = 1 / sqrt(x);
}

// 11 and 2000 times the smallest subnormal.
// run: n=19 x=0xb*19 divisor=0x7d0 -> y=0.0055*19
kernel subnormal_quotient(n: size, x: [f64; n], divisor: f64, y: out [f64; n]) {
    y[..] = x / divisor;
}

// run: n=19 x=NaN*6,2147483648*6,-2*7 -> wide=0*6,2147483647*6,-2*7 narrow=0*6,255*6,0*7
kernel out_of_range(n: size, x: [f32; n], wide: out [i32; n], narrow: out [u8; n]) {
    for i in 0..n { (wide[i], narrow[i]) = (x[i] as i32, x[i] as u8); }
}

// run: n=19 a=6*19 b=0*9,2*9,0 -> y=0*9,3*9,0
kernel idle_division(n: size, a: [i32; n], b: [i32; n], y: out [i32; n]) {
    for i in 0..n { y[i] = if b[i] == 0 { 0 } else { a[i] / b[i] }; }
}

// run: n=19 a=6*19 b=2*19 -> y=3*19
// sweep: b=1..9
kernel division_in_the_tail(n: size, a: [i64; n], b: [i64; n], y: out [i64; n]) {
    for i in 0..n { y[i] = a[i] / b[i]; }
}

// run: n=3 x=1,2,3,4 -> NC_ERR_BOUNDS
kernel negative_remainder(n: size, x: [f32; 4], y: out [f32; n]) {
    for i in 0..n { y[i] = x[(i - 1) % 4]; }
}

// run: n=10 x=1..11 count=64 -> y=1..11
kernel shift_by_the_width(n: size, x: [u64; n], count: u64, y: out [u64; n]) {
    y[..] = x << count;
}

// run: n=7 x=1..8 -> 28
kernel tail_at_the_page_end(n: size, x: [f32; n]) -> f32 {
    sum(x)
}

// run: a=1,2,3,4 -> a=1,1,2,3
kernel copied_upwards(a: mut [i32; 4]) {
    a[1..] = a[..3];
}

// run: n=0 y=null -> NC_OK
// run: n=2 y=1,2 -> y=1,2
kernel empty_loops(n: size, y: mut [f32; n]) {
    for i in 5..5 { y[i] = 0.0; }
    for i in 3..1 { y[i] = 0.0; }
    for i in 0..n, j in 0..0 { y[i] = 0.0; }
}

// run: x=5 y=2 -> NaN 3
kernel separate_results(x: f64, y: f64) -> (f64, f64) {
    ((x - x) / (x - x), y + 1)
}

// run: n=19 bytes=1*19 words=1*19 -> y=-1*38
// run: n=2 bytes=0,1 words=1,0 -> y=0,-1,-1,0
kernel masks_of_two_widths(n: size, bytes: [i8; n], words: [i32; n], y: out [i32; 2 * n]) {
    y[..] = select(interleave(bytes > 0, words > 0), -1, 0);
}
