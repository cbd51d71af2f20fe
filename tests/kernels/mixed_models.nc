// An op keeps the model of the place where it is written. With a = 1 + 2^-12 in `f32`, a * a - 1 is 2^-11 as
// written (0x3a000000), and 2^-11 + 2^-24 if fused or computed in `f64` (0x3a000400).
// models: all

#[fp_model(consistent)]
fn as_written(a: f32) -> f32 { a * a - 1.0 }
fn as_the_caller(a: f32) -> f32 { a * a - 1.0 }

// run: n=19 x=1.000244140625*19 -> own=0x3a000000*19 inherited=0x3a000000*19 wide=0x3a000400*19
#[fp_model(fast)]
kernel inlined(n: size, x: [f32; n], own: out [f32; n], inherited: out [f32; n], wide: out [f32; n], loose: out [f32; n]) {
    for i in 0..n {
        loose[i] = 2.0 * (x[i] * x[i] - 1.0);
        own[i] = as_written(x[i]);
        #[fp_model(strict)] inherited[i] = as_the_caller(x[i]);
        wide[i] = #[fp_model(double)] { as_the_caller(x[i]) };
    }
}

// The arrays are computed only where they are used, under another model.
// run: n=19 x=1.000244140625*19 -> y=0x3a000000*19 z=0x3a000400*19
#[fp_model(fast)]
kernel lazy(n: size, x: [f32; n], y: out [f32; n], z: out [f32; n]) {
    #[fp_model(consistent)] let square = x * x;
    #[fp_model(consistent, double)] let wide = x * x - 1.0;
    y[..] = square - 1.0;
    #[fp_model(consistent)] z[..] = wide;
}

// run: n=19 a=1.000244140625 x=1*19 -> y=0x3a000000*19
#[fp_model(fast)]
kernel hoisted(n: size, a: f32, x: [f32; n], y: out [f32; n], z: out [f32; n]) {
    for i in 0..n {
        z[i] = (a * a - 1.0) * x[i];
        y[i] = #[fp_model(consistent)] { a * a - 1.0 } * x[i];
    }
}

// run: n=40 x=16777216,1*39 -> 16777216
// sweep: x=1,2,-3
#[fp_model(fast)]
kernel ordered_beside_free(n: size, x: [f32; n], others: out [f32; 1]) -> f32 {
    let (mut ordered, mut free) = (0f32, 0f32);
    for i in 0..n {
        #[fp_model(precise)] ordered += x[i];
        free += x[i];
    }
    others[0] = free;
    ordered
}
