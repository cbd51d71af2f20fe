// group: mixed
// sizes: n=4001
// tolerance: 0

/// The dot product of two quantised vectors.
kernel dot_bytes(n: size, a: [i8; n], b: [i8; n]) -> i32 {
    sum((a as i32) * (b as i32))
}
