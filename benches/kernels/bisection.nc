// group: probes
// sizes: m=100 n=60; m=10007 n=5000
// tolerance: 0

/// Where each number belongs in a table.
kernel bisection(m: size, n: size, table: [f32; n], x: [f32; m], y: out [i32; m]) {
    for i in 0..m {
        let (mut low, mut high) = (0 as i64, n);
        while low < high {
            let middle = (low + high) / 2;
            if table[middle] < x[i] { low = middle + 1; } else { high = middle; }
        }
        y[i] = low as i32;
    }
}
