// group: batch4
// sizes: n=500; n=20011
// fill: mass=0.5..1.5
// tolerance: 1e-11

/// The tensor of inertia of some point masses, about the origin.
kernel inertia(n: size, mass: [f64; n], at: [f64; n, 3], tensor: out [f64; 3, 3]) {
    tensor[..] = 0.0;
    for p in 0..n {
        let r2 = sum(at[p] * at[p]);
        for a in 0..3, b in 0..3 { tensor[a, b] += mass[p] * (select(a == b, r2, 0.0) - at[p, a] * at[p, b]); }
    }
}
