// Fourier transforms in several styles, whose twiddles of 1 and -i leave some lanes with less to do.
// types: c32 c64
type T = c32;

fn twiddles<N>() -> [T; N / 2] {
    [for k in 0..N / 2 { complex(cospi(-2.0 * (k as f64) / (N as f64)), sinpi(-2.0 * (k as f64) / (N as f64))) as T }]
}

fn in_time<N>(v: [T; N]) -> [T; N] {
    if N == 1 { v } else {
        let (even, odd) = (in_time(v[0..N step 2]), in_time(v[1..N step 2]) * twiddles::<N>());
        concat(even + odd, even - odd)
    }
}

fn in_frequency<N>(v: [T; N]) -> [T; N] {
    if N == 1 { v } else {
        let (a, b) = (v[..N / 2], v[N / 2..]);
        interleave(in_frequency(a + b), in_frequency((a - b) * twiddles::<N>()))
    }
}

// run: x=0*16,1,0,0*46 -> y=1,0,0,-1,-1,0,0,1,1,0,0,-1,-1,0,0,1,1,0,0,-1,-1,0,0,1,1,0,0,-1,-1,0,0,1,1,0,0,-1,-1,0,0,1,1,0,0,-1,-1,0,0,1,1,0,0,-1,-1,0,0,1,1,0,0,-1,-1,0,0,1
kernel time(x: [T; 32], y: out [T; 32]) { y[..] = in_time(x); }

// run: x=2,3,0*30 -> y=2,3,2,3,2,3,2,3,2,3,2,3,2,3,2,3,2,3,2,3,2,3,2,3,2,3,2,3,2,3,2,3
kernel frequency(x: [T; 16], y: out [T; 16]) { y[..] = in_frequency(x); }

// An infinite part must not meet the zero of a twiddle that is 1.
// run: x=0,0,inf,1,0*12 -> y=inf,1,inf,-inf,1,-inf,-inf,-inf,-inf,-1,-inf,inf,-1,inf,inf,inf
kernel infinite(x: [T; 8], y: out [T; 8]) { y[..] = in_time(x); }

// sweep: m=0,1,2,3,9
kernel rows(m: size, scale: T, x: [T; m, 16], y: out [T; m, 16]) {
    for i in 0..m { y[i] = scale * in_time(x[i]); }
}

// The textbook's loops, which have to be unrolled first.
// run: v=0*4,1,0,0*10 -> v=1,0,0,-1,-1,0,0,1,1,0,0,-1,-1,0,0,1
kernel in_loops(v: mut [T; 8]) {
    let w = twiddles::<8>();
    v[..] = permute(v, [0, 4, 2, 6, 1, 5, 3, 7]);
    let mut half = 1;
    while half < 8 {
        for start in 0..8 step 2 * half, k in 0..half {
            let t = w[k * 4 / half] * v[start + half + k];
            v[start + half + k] = v[start + k] - t;
            v[start + k] += t;
        }
        half *= 2;
    }
}

// run: w=1,0,0,1,2,0,0,0 x=1,2,3,4,5,6,7,8,1,1,1,1,1,1,1,1 -> y=2,3,2,5,7,8,7,8,0,1,4,3,3,4,7,8
kernel loaded_twiddles(w: [T; 4], x: [T; 8], y: out [T; 8]) {
    y[..] = concat(x[..4] + x[4..] * w, x[..4] - x[4..] * w);
}
