// Integer arithmetic that is written in wide types and runs in narrow lanes, at the ends of its ranges.

// run: n=3 a=255,0,7 b=255,1,9 -> sums=255,1,16 rests=0,0,0 gaps=0,1,2 up=255,1,8 down=255,0,8
kernel bytes(n: size, a: [u8; n], b: [u8; n], sums: out [u8; n], rests: out [u8; n], gaps: out [u8; n], up: out [u8; n], down: out [u8; n]) {
    for i in 0..n {
        let (p, q) = (a[i] as i32, b[i] as i32);
        sums[i] = min(p + q, 255) as u8;
        rests[i] = max(p - q, 0) as u8;
        gaps[i] = abs(p - q) as u8;
        up[i] = ((p + q + 1) >> 1) as u8;
        down[i] = ((p + q) / 2) as u8;
    }
}

// run: n=3 a=-32768,32767,-3 b=-32768,1,16384 -> sums=-32768,32767,16381 high=16384,0,-1 wrapped=-32768,1,-1 held=32767,1,-1
kernel words(n: size, a: [i16; n], b: [i16; n], sums: out [i16; n], high: out [i16; n], wrapped: out [i16; n], held: out [i16; n]) {
    for i in 0..n {
        let (p, q) = (a[i] as i32, b[i] as i32);
        sums[i] = (if p + q > 32767 { 32767 } else if p + q < -32768 { -32768 } else { p + q }) as i16;
        high[i] = ((p * q) >> 16) as i16;
        wrapped[i] = ((p * q + 16384) >> 15) as i16;
        held[i] = min((p * q + 16384) >> 15, 32767) as i16;
    }
}

// run: n=2 x=-32768,-32768,-32768,100 h=-32768,-32768,1 -> y=32767,-32768
kernel filter(n: size, x: [i16; n + 2], h: [i16; 3], y: out [i16; n]) {
    for i in 0..n { y[i] = clamp(sum((x[i..i + 3] as i32) * (h as i32)) >> 15, -32768, 32767) as i16; }
}

// Two of these weights together would saturate a dot product of bytes.
// run: n=2 rgb=255,255,255,10,20,30 -> y=255,18
kernel luma(n: size, rgb: [u8; n, 3], y: out [u8; n]) {
    for i in 0..n { y[i] = ((sum((rgb[i] as i64) * [77, 150, 29]) + 128) >> 8) as u8; }
}

// run: n=2 a=255,10 b=255,200 alpha=100,51 -> y=255,162
kernel blend(n: size, a: [u8; n], b: [u8; n], alpha: [u8; n], y: out [u8; n]) {
    for i in 0..n {
        let t = alpha[i] as i32;
        y[i] = ((a[i] as i32 * t + b[i] as i32 * (255 - t) + 127) / 255) as u8;
    }
}

// run: n=2 a=255,3 b=0,5 c=-128,127 -> -32259 32513 257 65029 1 -1
kernel byte_sums(n: size, a: [u8; n], b: [u8; n], c: [i8; n]) -> (i32, i32, i32, i64, i64, i32) {
    let mut count = 0;
    for i in 0..n { if a[i] > b[i] { count += 1; } }
    let (p, q, r) = (a as i32, b as i32, c as i32);
    (sum(p * r), sum(r * r), sum(abs(p - q)), sum(((p - q) * (p - q)) as i64), count, sum(r))
}

// A pair of these products is one more than an `i32` holds.
// run: n=2 x=-32768,-32768 -> 2147483648
kernel energy(n: size, x: [i16; n]) -> i64 {
    sum((x as i64) * (x as i64))
}

// run: n=2 a=255,3 b=0,5 -> 255
kernel largest_gap(n: size, a: [u8; n], b: [u8; n]) -> i32 {
    let mut most: i32 = 0;
    for i in 0..n { most = max(most, abs(a[i] as i32 - b[i] as i32)); }
    most
}

// Four steps of a register tile share a dot product, and the fifth is left over.
// run: m=7 n=70 k=5 a=221..256 b=-128*70,127*70,-3*70,50*70,9*70 -> c=12462*70,12737*70,13012*70,13287*70,13562*70,13837*70,14112*70
// sweep: none
kernel product(m: size, n: size, k: size, a: [u8; m, k], b: [i8; k, n], c: out [i32; m, n]) {
    for i in 0..m, j in 0..n { c[i, j] = sum((a[i] as i32) * (b[.., j] as i32)); }
}

// Jammed rows share what they take from each row of the input.
// run: m=7 n=70 x=0..72,3..75,9..81,20..92,100..172,101..173,150..222,7..79,8..80 -> y=44*70,76*70,255*140,208*70,255*140
// sweep: none
kernel edges(m: size, n: size, x: [u8; m + 2, n + 2], y: out [u8; m, n]) {
    for i in 0..m, j in 0..n {
        let p = x[i..i + 3, j..j + 3] as i32;
        let across = sum(p * [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]);
        let down = sum(p * [[-1, -2, -1], [0, 0, 0], [1, 2, 1]]);
        y[i, j] = min(abs(across) + abs(down), 255) as u8;
    }
}
