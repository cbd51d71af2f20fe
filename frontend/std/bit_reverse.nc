/// Row k of the result is the row of v whose index has the bits of k in the opposite order.
fn bit_reverse<T, N>(v: [T; N]) -> [T; N] {
    static_assert(popcount(N) == 1 && N <= 1024, "the length for `bit_reverse` must be a power of two from 1 to 1024, found {N}");
    evens_first(v)
}

fn evens_first<T, N>(v: [T; N]) -> [T; N] {
    if N == 1 { v } else { concat(evens_first(v[0..N step 2]), evens_first(v[1..N step 2])) }
}
