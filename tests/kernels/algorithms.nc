// Whole algorithms, each of which leans on several passes at once.

// run: channels=1 n=3 b0=1 b1=1 a1=-1 x=1,0,0 -> y=1,2,2
// sweep consistent:
// sweep fast: a1=0.5 a2=0.25
/// Filters each channel, from rest, with one second-order section in transposed direct form II.
kernel biquad(channels: size, n: size, b0: f32, b1: f32, b2: f32, a1: f32, a2: f32,
              x: [f32; channels, n], y: out [f32; channels, n]) {
    for c in 0..channels {
        let mut s1: f32 = 0.0;
        let mut s2: f32 = 0.0;
        for i in 0..n {
            let u = x[c, i];
            let v = b0 * u + s1;
            s1 = b1 * u + s2 - a1 * v;
            s2 = b2 * u - a2 * v;
            y[c, i] = v;
        }
    }
}

// Sorts a sequence that rises and then falls, or a rotation of one.
fn merge<N>(v: [f32; N]) -> [f32; N] {
    if N == 1 { v } else {
        let (a, b) = (v[..N / 2], v[N / 2..]);
        concat(merge(min(a, b)), merge(max(a, b)))
    }
}

fn bitonic<N>(v: [f32; N]) -> [f32; N] {
    if N == 1 { v } else {
        merge(concat(bitonic(v[..N / 2]), reverse(bitonic(v[N / 2..]))))
    }
}

// run: m=1 x=20..32,0..20 -> y=0..32
// sweep: m=0..4
/// Sorts each of m rows of 32 numbers into ascending order with a bitonic network.
kernel bitonic32(m: size, x: [f32; m, 32], y: out [f32; m, 32]) {
    for i in 0..m { y[i] = bitonic(x[i]); }
}

fn matmul<N>(a: [f32; N, N], b: [f32; N, N]) -> [f32; N, N] {
    [for i in 0..N, j in 0..N { sum(a[i] * b[.., j]) }]
}

// run: m=1 a=1*8,0*56 b=0..64 -> c=224,232,240,248,256,264,272,280,0*56
// sweep: m=0..4
/// Multiplies m pairs of 8 by 8 matrices.
kernel matmul8(m: size, a: [f32; m, 8, 8], b: [f32; m, 8, 8], c: out [f32; m, 8, 8]) {
    for t in 0..m { c[t] = matmul(a[t], b[t]); }
}

// run consistent: n=2 eps=4 pos=0,0,0,3,0,0 mass=125,250 -> acc=6,0,0,-3,0,0
// sweep: n=0..4 eps=0.5,1
/// The gravitational acceleration of each of n bodies, with softening length eps and G = 1.
kernel nbody(n: size, eps: f32, pos: [f32; n, 3], mass: [f32; n], acc: out [f32; n, 3]) {
    for i in 0..n {
        let mut a: [f32; 3] = 0.0;
        for j in 0..n {
            let d = pos[j] - pos[i];
            let r2 = sum(d * d) + eps * eps;
            a += mass[j] / (r2 * sqrt(r2)) * d;
        }
        acc[i] = a;
    }
}

// run: m=1 n=1 x=0,0,9,0,0,9,0,0,9 -> y=36
// sweep: m=1 n=0..4
/// The Sobel edge strength |gx| + |gy|, saturated, of an image with a border of one pixel.
kernel sobel(m: size, n: size, x: [u8; m + 2, n + 2], y: out [u8; m, n]) {
    for i in 0..m, j in 0..n {
        let p = [for u in 0..3, v in 0..3 { x[i + u, j + v] as i32 }];
        let gx = sum(p * [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]);
        let gy = sum(p * [[-1, -2, -1], [0, 0, 0], [1, 2, 1]]);
        y[i, j] = min(abs(gx) + abs(gy), 255) as u8;
    }
}

const LIMIT = 200;

// run: m=1 n=1 -> 200
// sweep consistent: m=2 n=0..4
/// The total of the Mandelbrot escape times on an m by n grid from -2 - 1.2i to 0.6 + 1.2i.
kernel mandelbrot(m: size, n: size) -> f64 {
    let (dx, dy) = (2.6 / (n as f32), 2.4 / (m as f32));
    let mut total = 0;
    for i in 0..m, j in 0..n {
        let c = complex((j as f32 + 0.5) * dx - 2.0, (i as f32 + 0.5) * dy - 1.2);
        let mut z = c;
        let mut count: i32 = 0;
        while count < LIMIT && z.re * z.re + z.im * z.im <= 4.0 {
            z = z * z + c;
            count += 1;
        }
        total += count as i64;
    }
    total as f64
}
