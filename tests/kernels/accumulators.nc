// Values that a loop carries.
// models: strict fast=2

// run: n=3 x=1,2,3 y=4,5,6 -> 32
kernel dot(n: size, x: [f32; n], y: [f32; n]) -> f32 {
    sum(x * y)
}

// run: n=4 x=1,2,3,4 -> 10 30
kernel moments(n: size, x: [f64; n]) -> (f64, f64) {
    let (mut first, mut second) = (0.0, 0.0);
    for i in 0..n {
        first += x[i];
        second += x[i] * x[i];
    }
    (first, second)
}

// run: n=3 x=1,2,6 -> 7
// run: n=1 x=1 -> NC_ERR_ARGUMENT
kernel variance(n: size, x: [f64; n]) -> f64 where n >= 2 {
    let deviation = x - sum(x) / (n as f64);
    sum(deviation * deviation) / ((n - 1) as f64)
}

// run: n=4 x=1,-2,3,NaN -> 2 4
kernel positives(n: size, x: [f32; n]) -> (i64, f32) {
    let (mut count, mut total) = (0, 0.0f32);
    for i in 0..n {
        if x[i] > 0.0 {
            count += 1;
            total += x[i];
        }
    }
    (count, total)
}

// run: n=2 x=12,10 -> 8 14 6 78
kernel bitwise(n: size, x: [u32; n]) -> (u32, u32, u32, u32) {
    let (mut every, mut some, mut odd, mut left) = (!0u32, 0u32, 0u32, 100u32);
    for i in 0..n {
        every &= x[i];
        some |= x[i];
        odd ^= x[i];
        left -= x[i];
    }
    (every, some, odd, left)
}

// run: n=3 x=1,-5,2 -> 5
kernel largest_magnitude(n: size, x: [f32; n]) -> f32 {
    let mut largest: f32 = 0.0;
    for i in 0..n { largest = max(largest, abs(x[i])); }
    largest
}

// Unlike `max`, this passes over a NaN and keeps the first of two zeros.
// run: n=4 x=1,NaN,3,3 -> 3 2
kernel running_best(n: size, x: [f32; n]) -> (f32, i64) {
    let (mut best, mut place) = (-INF as f32, -1);
    for i in 0..n {
        if x[i] > best { (best, place) = (x[i], i); }
    }
    (best, place)
}

// run: n=3 x=1,2,3 -> y=2,4,6 6
// run: n=0 -> -1
kernel last_value(n: size, x: [i32; n], y: out [i32; n]) -> i32 {
    let mut doubled: i32 = -1;
    for i in 0..n {
        doubled = 2 * x[i];
        y[i] = doubled;
    }
    doubled
}

// run: n=3 -> y=5,8,11 14
kernel second_counter(n: size, y: out [i16; n]) -> i16 {
    let mut counter: i16 = 5;
    for i in 0..n {
        y[i] = counter;
        counter += 3;
    }
    counter
}

// run: n=3 x=1,2,3 -> 1026
kernel hash(n: size, x: [u8; n]) -> u32 {
    let mut state: u32 = 0;
    for i in 0..n { state = state * 31 + x[i] as u32; }
    state
}

// run: n=10 -> 55
kernel fibonacci(n: size) -> u64 {
    let (mut a, mut b) = (0u64, 1u64);
    for i in 0..n { (a, b) = (b, a + b); }
    a
}
