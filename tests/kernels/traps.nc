// Faults that other compilers have shipped. Lengths of 19 put each case in a body lane and in a tail lane.
// models: all

// run: n=19 a=NaN*19 b=1*19 -> low=NaN*19 high=NaN*19
// run: n=19 a=1*19 b=NaN*19 -> low=NaN*19 high=NaN*19
// run consistent fast: n=19 a=-0.0*19 b=0*19 -> low=-0.0*19 high=0*19
// run consistent fast: n=19 a=0*19 b=-0.0*19 -> low=-0.0*19 high=0*19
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

// run consistent: n=19 re=0.4713259*19 im=0.14339028*19 -> y=0*19
kernel exact_zero_in_lanes(n: size, re: [f32; n], im: [f32; n], y: out [f32; n]) {
    for i in 0..n {
        let z = complex(re[i], im[i]);
        y[i] = (z * conj(z)).im;
    }
}

// run: n=19 x=0xb*19 divisors=0x7d0*19 -> y=0.0055*19
kernel subnormal_quotients(n: size, x: [f64; n], divisors: [f64; n], y: out [f64; n]) {
    y[..] = x / divisors;
}

// run: n=0 x=null y=null -> 0
kernel nothing_to_touch(n: size, x: [f32; n], y: mut [f32; n]) -> f32 {
    y[..] += x;
    sum(x)
}

// The rest count on what every call is put through: junk in the registers, a check of those that must be
// kept and of the upper halves, and arrays that are aligned only to their elements.

// run: n=19 x=1*19 counts=2*19 -> 19 38
// run: n=0 -> 0 0
kernel accumulators_start_at_zero(n: size, x: [f32; n], counts: [i16; n]) -> (f32, i16) {
    (sum(x), sum(counts))
}

// 40 sums, each of which wants a vector register and a weight.
// run: n=19 x=0..19 weights=1*20,2*20 -> totals=171*20,342*20
kernel needs_every_register(n: size, x: [i32; n], weights: [i32; 40], totals: out [i32; 40]) {
    let mut sums: [i32; 40] = 0;
    for i in 0..n { sums += x[i] * weights; }
    totals[..] = sums;
}

// 40 vectors on neon, and 10 on avx512, all carried round the loop.
// run: n=3 x=1*480 -> y=7*160
// sweep: n=0..4
kernel carries_more_than_the_registers(n: size, x: [i32; n, 160], y: out [i32; 160]) {
    let mut state: [i32; 160] = 0;
    for i in 0..n { state = 2 * reverse(state) + x[i]; }
    y[..] = state;
}

// The scratch comes from the heap, so `doubled` lives across calls of the C library.
// run: n=100000 k=99999 x=1..33 -> y=2,4,6,8,10,12,14,16,18,20,22,24,26,28,30,32,34,36,38,40,42,44,46,48,50,52,54,56,58,60,62,64
// sweep: k=0..n
kernel vectors_live_across_a_call(n: size, k: i64, x: [f32; 32], y: out [f32; 32]) {
    let doubled = x + x;
    let mut cells: [f32; n] = 0.0;
    cells[k] = 1.0;
    y[..] = doubled * cells[n - 1];
}

// Larger than a cache, which is when streaming stores pay.
// run: n=300001 value=7 -> y=7*300001
kernel long_misaligned_output(n: size, value: i32, y: out [i32; n]) {
    y[..] = value;
}
