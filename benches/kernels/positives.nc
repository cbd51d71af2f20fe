// group: batch1
// sizes: n=1001; n=100003
// tolerance: 0

/// Copies the positive elements to the front of y, and counts them.
kernel positives(n: size, x: [f32; n], y: mut [f32; n]) -> i64 {
    let mut count = 0;
    for i in 0..n {
        if x[i] > 0.0 {
            y[count] = x[i];
            count += 1;
        }
    }
    count
}
