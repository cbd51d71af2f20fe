// Fixed-size arrays, recursion and explicit data movement.

fn wht<N>(v: [f32; N]) -> [f32; N] {
    if N == 1 { v } else {
        let (a, b) = (v[..N / 2], v[N / 2..]);
        concat(wht(a + b), wht(a - b))
    }
}

// run: x=1,2,0*14 -> y=3,-1,3,-1,3,-1,3,-1,3,-1,3,-1,3,-1,3,-1
kernel wht16(x: [f32; 16], y: out [f32; 16]) {
    y[..] = wht(x);
}

// run: n=2 x=1,2,3,4,1,0,0,0 -> y=10,-2,-4,0,1,1,1,1
kernel wht4_batch(n: size, x: [f32; n, 4], y: out [f32; n, 4]) {
    for i in 0..n { y[i] = wht(x[i]); }
}

// run: x=0..12 -> y=0,4,8,1,5,9,2,6,10,3,7,11
kernel small_transpose(x: [f64; 3, 4], y: out [f64; 4, 3]) {
    y[..] = transpose(x);
}

// run: x=10..15 -> y=14,14,10,12,11,10,13
kernel with_repeats(x: [i16; 5], y: out [i16; 7]) {
    y[..] = permute(x, [4, 4, 0, 2, 1, 0, 3]);
}

// run: n=1 a=1,0,0 b=0,1,0 -> c=0,0,1
kernel cross(n: size, a: [f32; n, 3], b: [f32; n, 3], c: out [f32; n, 3]) {
    for i in 0..n {
        c[i] = permute(a[i], [1, 2, 0]) * permute(b[i], [2, 0, 1])
            - permute(a[i], [2, 0, 1]) * permute(b[i], [1, 2, 0]);
    }
}

// run: n=1 w=1..10 rgb=1,0,2 -> yuv=7,16,25
kernel color(n: size, w: [f32; 3, 3], rgb: [f32; n, 3], yuv: out [f32; n, 3]) {
    for i in 0..n, c in 0..3 { yuv[i, c] = sum(w[c] * rgb[i]); }
}

// run: m=2 n=3 a=1,2 b=3,4,5 -> y=1..6
kernel join(m: size, n: size, a: [i32; m], b: [i32; n], y: out [i32; m + n]) {
    y[..] = concat(a, b);
}
