// group: stream
// sizes: n=2001; n=100003
// tolerance: 0

/// The index of the first element of x with the greatest magnitude.
kernel pivot(n: size, x: [f64; n]) -> i64 where n >= 1 {
    let mut at = 0;
    for i in 1..n {
        if abs(x[i]) > abs(x[at]) { at = i; }
    }
    at
}
