// group: batch7
// sizes: m=40 n=50; m=400 n=500
// tolerance: 1e-05

/// The table of dynamic time warping between two series.
kernel time_warp(m: size, n: size, a: [f32; m], b: [f32; n], cost: mut [f32; m + 1, n + 1]) {
    for i in 0..m, j in 0..n {
        cost[i + 1, j + 1] = abs(a[i] - b[j]) + min(min(cost[i, j], cost[i, j + 1]), cost[i + 1, j]);
    }
}
