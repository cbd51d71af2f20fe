// group: mixed
// sizes: n=200; n=100003
// fill: text=1..128
// tolerance: 0

/// Copies ASCII text in upper case, up to its first zero, and gives its length.
kernel upper_case(n: size, text: [u8; n], y: out [u8; n]) -> i64 {
    let mut i = 0;
    while i < n && text[i] != 0 {
        y[i] = if text[i] >= 97 && text[i] <= 122 { text[i] - 32 } else { text[i] };
        i += 1;
    }
    i
}
