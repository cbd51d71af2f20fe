kernel saxpy(n: size, a: f32, x: [f32; n], y: mut [f32; n]) { y[..] += a * x; }
