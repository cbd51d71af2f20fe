// Plain loops and array expressions.
// models: all

// run: n=3 a=2 x=1,2,3 y=1,1,1 -> y=3,5,7
// run: n=0 a=2 x=null y=null -> NC_OK
kernel saxpy(n: size, a: f32, x: [f32; n], y: mut [f32; n]) {
    for i in 0..n { y[i] += a * x[i]; }
}

// run: n=2 x=3,5 y=4,12 -> z=5,13
kernel lengths(n: size, x: [f64; n], y: [f64; n], z: out [f64; n]) {
    z[..] = sqrt(x * x + y * y);
}

// run: n=3 c=1,2,3,4 x=0,1,2 -> y=4,10,26
kernel horner(n: size, c: [f32; 4], x: [f32; n], y: out [f32; n]) {
    for i in 0..n {
        let mut total: f32 = 0.0;
        for k in 0..4 { total = total * x[i] + c[k]; }
        y[i] = total;
    }
}

// run: n=4 -> whole=1,4,7,10 real=0,0.5,1,1.5
kernel ramp(n: size, whole: out [i32; n], real: out [f32; n]) {
    for i in 0..n {
        whole[i] = (3 * i + 1) as i32;
        real[i] = i as f32 * (1 / 2);
    }
}

// run: n=70 value=9 -> y=9*70
kernel fill(n: size, value: u8, y: out [u8; n]) {
    y[..] = value;
}

// run: n=5 y=1*5 -> y=1,2,2,2,1
kernel interior(n: size, y: mut [i16; n]) {
    for i in 1..n - 1 { y[i] *= 2; }
}

// run: n=2 a=1,2 b=3,4 -> a=3,4 b=1,2
kernel exchange(n: size, a: mut [u64; n], b: mut [u64; n]) {
    for i in 0..n { (a[i], b[i]) = (b[i], a[i]); }
}

// run: x=1..20 -> y=2..21
kernel fixed_length(x: [i32; 19], y: out [i32; 19]) {
    y[..] = x + 1;
}

// run: n=3 x=1,5,2 y=2,2,2 flip=true -> below=0,1,1
kernel flags(n: size, x: [f32; n], y: [f32; n], flip: bool, below: out [bool; n]) {
    for i in 0..n { below[i] = (x[i] < y[i]) != flip; }
}

// run: a=1 b=2 c=3 d=4 e=5 f=6 g=7 h=8 p=1 q=2 r=3 s=4 t=5 u=6 v=7 w=8 x=9 y=10 -> -4 -5
kernel many_arguments(
    a: i8, p: f32, b: u8, q: f64, c: i16, r: f32, d: u16, s: f64, e: i32, t: f32, f: u32, u: f64,
    g: i8, v: f32, h: u16, w: f64, x: f32, y: f64,
) -> (i64, f64) {
    (
        a as i64 - b as i64 + c as i64 - d as i64 + e as i64 - f as i64 + g as i64 - h as i64,
        p as f64 - q + r as f64 - s + t as f64 - u + v as f64 - w + x as f64 - y,
    )
}
