kernel transpose(m: size, n: size, a: [f32; m, n], b: out [f32; n, m]) { b[..] = transpose(a); }
