kernel argmax(n: size, x: [f32; n]) -> i64 {
    let mut at = 0;
    for i in 1..n {
        if x[i] > x[at] { at = i; }
    }
    at
}
