/// Adds a multiple of one vector to another: y = a * x + y.
kernel saxpy(n: size, a: f32, x: [f32; n], y: mut [f32; n]) {
    for i in 0..n {
        y[i] += a * x[i];
    }
}

// nc run examples/saxpy.nc a=2 x=1,2,3 y=10,20,30
