// Tiles with records, views, branches, several widths and several stores.
struct Pixel { red: u8, green: u8, blue: u8 }

// sweep: m=3,13,16,35 n=3,8,21,33
kernel adjoint(m: size, n: size, a: [c32; m, n], b: out [c32; n, m]) {
    b[..] = conj(transpose(a));
}

// sweep: m=3,18,23 n=2,19,37
kernel turn_pixels(m: size, n: size, a: [Pixel; m, n], b: out [Pixel; n, m]) {
    for i in 0..m, j in 0..n { b[n - 1 - j, i] = a[i, j]; }
}

// sweep: m=3,18,23 n=2,19,37
kernel one_channel(m: size, n: size, a: [i32; m, n], b: mut [i32; n, m, 2]) {
    for i in 0..m, j in 0..n { b[j, i, 1] = a[i, j]; }
}

// sweep: m=3,13,35 n=3,21,33
kernel views(m: size, n: size, a: [u8; m, n] stride(n + 3, 1), b: mut [f32; m, n] stride(1, m + 2)) {
    for i in 1..m, j in 2..n { b[i, j] = a[i - 1, j] as f32; }
}

// run: a=1..442 -> 44
// sweep: none
kernel symmetric(a: [i32; 21, 21], b: out [i32; 21, 21]) -> i32 {
    b[..] = a + transpose(a);
    b[0, 20] - 398
}

// sweep: m=3,9,18 n=3,17,22
kernel batch(m: size, n: size, a: [i64; 3, m, n], b: out [i64; 3, n, m]) {
    for k in 0..3 { b[k] = transpose(a[k]); }
}

// sweep: m=3,13,35 n=3,21,33
kernel flat(m: size, n: size, a: [i32; m * n], b: mut [i32; m * n]) {
    for i in 0..m, j in 0..n { b[j * m + i] += a[i * n + j]; }
}

// The rows of `b` overlap, so the order of the stores shows.
// sweep: m=13,35 n=21,33
kernel flat_overlapping(m: size, n: size, a: [i32; m * n], b: mut [i32; m * n + n]) {
    for i in 0..m + 1, j in 0..n { b[j * m + i] = a[0] + (i * n + j) as i32; }
}

// A long body, with a rare path, leaves room for only a few rows.
// sweep: m=3,13,21 n=3,21
kernel exponential(m: size, n: size, a: [f32; m, n], b: out [f32; n, m]) {
    b[..] = exp(transpose(a));
}

// Each store takes a value that only one of the loops changes, or none.
// sweep: m=3,13,35 n=3,21,33
kernel both_ways(m: size, n: size, u: [i32; m], v: [i32; n], a: out [i32; m, n], b: out [i32; n, m]) {
    for i in 0..m {
        let weight = u[i] + i as i32;
        for j in 0..n { (a[i, j], b[j, i]) = (weight, v[j]); }
    }
}

// sweep: m=3,13,35 n=3,21,33 d=0..3
kernel guarded(m: size, n: size, a: [i32; m, n], d: [i32; n, m], b: mut [i32; m, n]) {
    for i in 0..m, j in 0..n {
        if d[j, i] > 0 { b[i, j] = a[i, j] / d[j, i] + (i - j) as i32; }
    }
}

// The store across the lanes cannot wait for the end of the tile, or the last load would miss it.
// sweep: m=3,13,35 n=3,21,33
kernel read_back(m: size, n: size, a: [i32; m, n], b: mut [i32; n, m], c: out [i32; m, n]) {
    for i in 0..m, j in 0..n {
        b[j, i] += 1;
        if a[i, j] > 0 { b[j, i] ^= 5; }
        c[i, j] = b[j, i];
    }
}

// Tiles would read elements that an earlier row has yet to write.
// sweep: m=13,35 n=21,33
kernel wavefront(m: size, n: size, a: [i32; n, m], b: mut [i32; m, n]) {
    for i in 1..m, j in 1..n { b[i, j - 1] = b[i - 1, j] + a[j, i]; }
}
