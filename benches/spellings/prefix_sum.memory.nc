kernel prefix_sum(n: size, x: [i32; n], y: out [i32; n]) {
    for i in 0..n { y[i] = if i == 0 { x[0] } else { y[i - 1] + x[i] }; }
}
