const WEIGHTS: [i32; 3] = [77, 150, 29];

kernel gray(n: size, rgb: [u8; n, 3], y: out [u8; n]) {
    y[..] = [for i in 0..n { ((sum(WEIGHTS * rgb[i] as i32) + 128) / 256) as u8 }];
}
