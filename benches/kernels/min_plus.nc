// group: nest
// sizes: m=42 n=50 k=37; m=300 n=310 k=290
// fill: a=0..100 b=0..100
// tolerance: 0

/// The shortest path from each i to each j by way of one stop.
kernel min_plus(m: size, n: size, k: size, a: [f32; m, k], b: [f32; k, n], c: out [f32; m, n]) {
    for i in 0..m, j in 0..n {
        let mut best: f32 = 1e30;
        for p in 0..k {
            let way = a[i, p] + b[p, j];
            if way < best { best = way; }
        }
        c[i, j] = best;
    }
}
