// group: batch1
// sizes: n=108; n=1372
// fill: at=0..10
// tolerance: 1e-9

/// Forces between the atoms of a periodic box of side 10 that are within 2.5 of each other.
kernel lennard_jones(n: size, at: [f64; n, 3], force: out [f64; n, 3]) {
    for i in 0..n {
        let mut f: [f64; 3] = 0.0;
        for j in 0..n {
            let apart = at[i] - at[j];
            let d = apart - 10.0 * round_even(apart * 0.1);
            let r2 = sum(d * d);
            if j != i && r2 < 6.25 {
                let s2 = 1.0 / r2;
                let s6 = s2 * s2 * s2;
                f += 48.0 * s2 * s6 * (s6 - 0.5) * d;
            }
        }
        force[i] = f;
    }
}
