kernel dot(n: size, x: [f32; n], y: [f32; n]) -> f32 { sum([for i in 0..n { x[i] * y[i] }]) }
