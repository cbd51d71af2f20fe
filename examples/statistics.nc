// nc run examples/statistics.nc moments x=2,4,4,4,5,5,7,9

fn mean(n: size, x: [f64; n]) -> f64 {
    sum(x) / (n as f64)
}

/// The mean and the standard deviation. `sum` has a fixed order, so every target gives the same bits.
kernel moments(n: size, x: [f64; n]) -> (f64, f64) where n >= 1 {
    let centre = mean(n, x);
    let offsets = x - centre;
    (centre, sqrt(mean(n, offsets * offsets)))
}

/// How many elements lie above `limit`.
kernel count_above(n: size, x: [f64; n], limit: f64) -> i64 {
    let mut count = 0;
    for i in 0..n {
        if x[i] > limit {
            count += 1;
        }
    }
    count
}
