// group: batch3
// sizes: n=200 k=7 d=5; n=5000 k=32 d=16
// tolerance: 0

/// The assignment step of k-means.
kernel nearest_centre(n: size, k: size, d: size, x: [f64; n, d], centres: [f64; k, d], label: out [i32; n]) {
    for i in 0..n {
        let (mut least, mut at) = (1e300, 0);
        for c in 0..k {
            let mut s = 0.0;
            for p in 0..d { s += (x[i, p] - centres[c, p]) * (x[i, p] - centres[c, p]); }
            if s < least { (least, at) = (s, c as i32); }
        }
        label[i] = at;
    }
}
