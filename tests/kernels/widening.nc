// Arithmetic that widens its operands or narrows its result, which some targets do in one instruction.

// run: n=2 a=-128,127 b=-128,-1 c=5,5 -> sums=-256,126 differences=0,128 products=16389,-122 rest=-16507,259
kernel signed_bytes(
    n: size, a: [i8; n], b: [i8; n], c: [i16; n],
    sums: out [i16; n], differences: out [i16; n], products: out [i16; n], rest: out [i16; n],
) {
    for i in 0..n {
        let (x, y) = (a[i] as i16, b[i] as i16);
        sums[i] = x + y;
        differences[i] = x - y;
        products[i] = c[i] + x * y;
        rest[i] = c[i] + x - x * y;
    }
}

// run: n=2 a=65535,1 b=65535,2 k=65535 -> y=0,4294901763
kernel unsigned_words(n: size, a: [u16; n], b: [u16; n], k: u16, y: out [u32; n]) {
    for i in 0..n { y[i] = (a[i] as u32) * (b[i] as u32) - (k as u32) * (a[i] as u32); }
}

// The operands differ in sign, and one constant is too large for the narrow type.
// run: n=2 a=-1,2 b=255,3 -> y=-455,406
kernel mixed_signs(n: size, a: [i8; n], b: [u8; n], y: out [i16; n]) {
    for i in 0..n { y[i] = (a[i] as i16) * (b[i] as i16) + 200 * (a[i] as i16); }
}

// run: n=2 a=-2147483648,3 b=-2147483648,-4 -> 4611686018427387892
kernel long_dot(n: size, a: [i32; n], b: [i32; n]) -> i64 {
    sum((a as i64) * (b as i64))
}

// run: n=2 a=-2,2147483647 b=4294967295,2 k=-3 -> mixed=-8589934590,4294967294 squares=18446744065119617025,4 scaled=6,-6442450941
kernel long_products(
    n: size, a: [i32; n], b: [u32; n], k: i16,
    mixed: out [i64; n], squares: out [u64; n], scaled: out [i64; n],
) {
    for i in 0..n {
        mixed[i] = (a[i] as i64) * (b[i] as i64);
        squares[i] = (b[i] as u64) * (b[i] as u64);
        scaled[i] = (a[i] as i64) * (k as i64);
    }
}

// run: n=3 x=-40000,300,2147483647 -> signed=-32768,300,32767 unsigned=0,300,65535 near=-32767,300,32767
kernel saturate(n: size, x: [i32; n], signed: out [i16; n], unsigned: out [u16; n], near: out [i16; n]) {
    for i in 0..n {
        signed[i] = clamp(x[i], -32768, 32767) as i16;
        unsigned[i] = clamp(x[i], 0, 65535) as u16;
        near[i] = clamp(x[i], -32767, 32767) as i16;
    }
}

// A signed minimum alone does not saturate below.
// run: n=2 x=65535,7 s=-2,300 -> y=255,7 z=254,255
kernel saturate_above(n: size, x: [u16; n], s: [i16; n], y: out [u8; n], z: out [u8; n]) {
    for i in 0..n {
        y[i] = min(x[i], 255) as u8;
        z[i] = min(s[i], 255) as u8;
    }
}

// The sum that rounds wraps before it is clamped.
// run: n=2 x=32767,-9 -> cut=255,255 rounded=0,255 far=255,255 clamped=-128,-1
kernel shift_and_narrow(
    n: size, x: [i16; n], cut: out [u8; n], rounded: out [u8; n], far: out [u8; n], clamped: out [i8; n],
) {
    for i in 0..n {
        cut[i] = (x[i] >> 5) as u8;
        rounded[i] = ((x[i] + 8) >> 4) as u8;
        far[i] = ((x[i] | -32768) >> 15) as u8;
        clamped[i] = clamp((x[i] + 8) >> 4, -128, 127) as i8;
    }
}

// run: n=2 block=5*48 window=0..51 -> cost=966,1004
// sweep: n=0..10
kernel block_distances(n: size, block: [u8; 3, 16], window: [u8; 3, n + 15], cost: out [i32; n]) {
    for j in 0..n { cost[j] = sum(abs(block as i32 - window[.., j..j + 16] as i32)); }
}

// run: m=2 n=2 first=100 x=1..7 -> 112
// sweep: m=0,1,5
kernel total_of_rows(m: size, n: size, first: i32, x: [u8; m, n + 1]) -> i32 {
    let mut total = first;
    for i in 0..m, j in 0..n { total += x[i, j] as i32; }
    total
}
