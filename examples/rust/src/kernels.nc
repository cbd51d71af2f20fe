struct Body { place: [f32; 2], mass: f32 }

/// The centre of mass, and the whole mass.
kernel centre(n: size, bodies: [Body; n]) -> ([f32; 2], f32) where n > 0 {
    let mass = sum([for i in 0..n { bodies[i].mass }]);
    ([for k in 0..2 { sum([for i in 0..n { bodies[i].place[k] * bodies[i].mass }]) / mass }], mass)
}

/// Scales a block of a larger matrix.
kernel scale(m: size, n: size, lda: size, by: f64, a: mut [f64; m, n] stride(lda, 1)) { a[..] *= by; }

/// The differences between neighbours.
kernel steps(n: size, x: [i32; n + 1], y: out [i32; n]) { y[..] = x[1..] - x[..n]; }
