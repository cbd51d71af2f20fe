/// The Walsh-Hadamard transform, unscaled and in natural order: element k is the sum of v[j], each negated
/// if j & k has an odd number of bits set.
fn wht<T: number, N>(v: [T; N]) -> [T; N] {
    static_assert(popcount(N) == 1 && N <= 1024, "the length for `wht` must be a power of two from 1 to 1024, found {N}");
    butterflies(v)
}

fn butterflies<T, N>(v: [T; N]) -> [T; N] {
    if N == 1 { v } else {
        let (low, high) = (v[..N / 2], v[N / 2..]);
        concat(butterflies(low + high), butterflies(low - high))
    }
}
