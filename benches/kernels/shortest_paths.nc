// group: batch3
// sizes: n=45; n=300
// fill: path=1..1000
// tolerance: 0

/// Floyd and Warshall's shortest paths, in place.
kernel shortest_paths(n: size, path: mut [i32; n, n]) {
    for k in 0..n, i in 0..n, j in 0..n { path[i, j] = min(path[i, j], path[i, k] + path[k, j]); }
}
