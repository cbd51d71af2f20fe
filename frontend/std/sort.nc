/// The elements in ascending order, with -0 before +0. If any is a NaN, so is every element of the result.
fn sort<T: real, N>(v: [T; N]) -> [T; N] {
    static_assert(popcount(N) == 1 && N <= 1024, "the length for `sort` must be a power of two from 1 to 1024, found {N}");
    bitonic(v)
}

// Batcher's bitonic network, whose stages are all alike and so fill vectors.
fn bitonic<T, N>(v: [T; N]) -> [T; N] {
    if N == 1 { v } else { merge(concat(bitonic(v[..N / 2]), reverse(bitonic(v[N / 2..])))) }
}

// Sorts a sequence that rises and then falls, or a rotation of one.
fn merge<T, N>(v: [T; N]) -> [T; N] {
    if N == 1 { v } else {
        let (low, high) = (v[..N / 2], v[N / 2..]);
        concat(merge(min(low, high)), merge(max(low, high)))
    }
}
