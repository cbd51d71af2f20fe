/// Five numbers' sum, negated sum, running quotient and product.
/// With `--tune-precision fixed` it needs no floating-point instruction.
#[retype]
kernel running(x: [f32; 5] in -3000.0..=3000.0, total: out f32, negated: out f32, quotient: out f32, product: out f32) {
    let (mut added, mut taken) = (0f32, 0f32);
    let mut divided: f32 in -3000.0..=3000.0 = 1.0;
    let mut multiplied: f32 in -3000.0..=3000.0 = 1.0;
    for i in 0..5 {
        added += x[i];
        taken -= x[i];
        if x[i] != 0.0 { divided /= x[i]; }
        multiplied *= x[i];
    }
    (total, negated, quotient, product) = (added, taken, divided, multiplied);
}

// nc run examples/running.nc x=1,2,3,4,5 --tune-precision fixed
